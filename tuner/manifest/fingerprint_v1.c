/* The hashes in databases and tables of version 1, by which their trials are recognised. They take
 * in the numbers of enums, so the samples' test fails if one of those moves. */
#include "backends/support/hash.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/manifest/linked.h"

static uint64_t hash_expr(uint64_t hash, const expr *expr)
{
    if (!expr)
        return hash_number(hash, 0);
    char constant[MAX_VALUE_TEXT];
    /* Stored hashes count slots without the limit on registers. */
    uint32_t slot = expr->slot == SLOT_LIMITS + LIMIT_REGISTERS
                        ? SLOT_COUNT
                        : expr->slot - (expr->slot >= SLOT_ALIGNMENTS);
    value_format(expr->constant, constant);
    hash = hash_text(hash_number(hash, (uint64_t)expr->op << 32 | slot), constant);
    return hash_expr(hash_expr(hash_expr(hash, expr->a), expr->b), expr->c);
}

static uint64_t hash_exprs(uint64_t hash, const expr *const *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_expr(hash, exprs[i]);
    return hash;
}

static uint64_t hash_tolerance(uint64_t hash, const tolerance_spec *tolerance)
{
    hash = hash_expr(hash_expr(hash, tolerance->absolute), tolerance->relative);
    return tolerance->total ? hash_expr(hash, tolerance->total) : hash;
}

static uint64_t hash_arg(uint64_t hash, const arg_spec *arg)
{
    const program_arg *declared = &arg->declared;
    int64_t facts[] = {
        declared->kind,    declared->type, declared->writable,          declared->set,
        declared->binding, arg->is_read,   (int64_t)arg->fill.file_hash};
    const expr *exprs[] = {arg->size, arg->read_if, arg->fill.value, arg->fill.end};
    hash = hash_bytes(hash_text(hash, declared->name), facts, sizeof facts);
    hash = hash_exprs(hash_exprs(hash, exprs, COUNT_OF(exprs)), arg->values, MAX_LANES);
    hash = arg->type ? hash_expr(hash, arg->type) : hash;
    if (fill_is_given(&arg->expected))
        hash = hash_expr(hash_number(hash, arg->expected.file_hash), arg->expected.value);
    if (tolerance_is_given(&arg->tolerance))
        hash = hash_tolerance(hash, &arg->tolerance);
    if (!arg->map)
        return hash;
    hash = hash_text(hash, arg->map_of);
    hash = hash_exprs(hash_exprs(hash, arg->map->dims, MAX_TENSOR_RANK), arg->map->box,
                      MAX_TENSOR_RANK);
    return hash_expr(hash_exprs(hash, arg->map->strides, MAX_TENSOR_RANK), arg->map->swizzle);
}

static void hash_launch(const launch_spec *launch, uint64_t parts[HASH_PARTS])
{
    uint64_t *source = &parts[HASH_SOURCE], *options = &parts[HASH_OPTIONS],
             *grid = &parts[HASH_LAUNCH];
    /* The languages as 0.1.0 numbered them. */
    static const uint8_t numbers[LANGUAGE_LIBRARY + 1] = {
        [LANGUAGE_OPENCL] = 1, [LANGUAGE_GLSL] = 2, [LANGUAGE_SPIRV] = 3,
        [LANGUAGE_CUDA] = 4,   [LANGUAGE_HOST] = 5, [LANGUAGE_LIBRARY] = 6};
    *source = hash_bytes(hash_number(*source, numbers[launch->language]), launch->text,
                         launch->text_size);
    *source = hash_text(hash_text(*source, launch->helpers), launch->entry);
    bool has_linked = launch_has_linked_files(launch);
    for (size_t i = 0; i < launch->option_count; i++)
        if (!has_linked || launch->options[i][0] != '/')
            *options = hash_text(*options, launch->options[i]);
    for (size_t i = 0; i < launch->define_count; i++)
        *options =
            hash_expr(hash_text(*options, launch->defines[i].name), launch->defines[i].value);
    *grid = hash_exprs(hash_exprs(*grid, launch->workgroup, 3), launch->groups, 3);
    *grid = hash_bytes(hash_expr(hash_expr(*grid, launch->dynamic_shared), launch->shared),
                       launch->args, launch->arg_count);
    for (const array_spec *array = launch->arrays;
         array && array < launch->arrays + launch->array_count; array++) {
        *grid = hash_number(hash_text(*grid, array->declared.name),
                            array->declared.type << 8 | array->declared.lanes);
        *grid = hash_expr(*grid, array->size);
    }
}

static uint64_t hash_launches(const variant *variant)
{
    uint64_t parts[HASH_PARTS] = {0};
    for (size_t i = 0; i < variant->launch_count; i++)
        hash_launch(&variant->launches[i], parts);
    return hash_bytes(0, parts, sizeof parts);
}

static uint64_t hash_reference(const kernel *kernel)
{
    if (kernel->reference)
        return hash_launches(kernel->reference);
    char text[MAX_PAIRS_TEXT];
    config config = variant_default(kernel->variants);
    config_format(kernel->variants, &config, text);
    return hash_text(hash_launches(kernel->variants), text);
}

uint64_t variant_hash_v1(const kernel *kernel, const variant *variant)
{
    uint64_t parts[HASH_PARTS] = {0};
    for (size_t i = 0; i < variant->launch_count; i++)
        hash_launch(&variant->launches[i], parts);
    for (size_t i = 0; i < variant->param_count; i++)
        parts[HASH_OPTIONS] = hash_number(hash_text(parts[HASH_OPTIONS], variant->params[i].name),
                                          (uint64_t)variant->params[i].constant_id);
    for (size_t i = 0; i < kernel->size_count; i++)
        parts[HASH_ARGS] = hash_expr(hash_text(parts[HASH_ARGS], kernel->sizes[i].name),
                                     kernel->sizes[i].fallback);
    for (size_t i = 0; i < variant->arg_count; i++)
        parts[HASH_ARGS] = hash_arg(parts[HASH_ARGS], variant->args[i]);
    parts[HASH_REFERENCE] = hash_tolerance(hash_reference(kernel), &kernel->tolerance);
    return hash_bytes(0, parts, sizeof parts);
}

uint64_t hash_spaces_v1(const kernel *kernel)
{
    uint64_t hash = 0;
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++) {
        hash = hash_text(hash_number(hash, variant_hash_v1(kernel, variant) ^ variant->features),
                         variant->name);
        for (size_t i = 0; i < variant->constraint_count; i++)
            hash = hash_expr(hash, variant->constraints[i]);
        for (const param_spec *param = variant->params;
             param && param < variant->params + variant->param_count; param++)
            for (size_t i = 0; i < param->value_count; i++)
                hash = hash_expr(
                    hash, &(expr){.constant = param->values[i], .slot = i == param->default_index});
    }
    return hash;
}
