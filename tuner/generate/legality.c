#include "tuner/generate/legality.h"

#include <math.h>

#include "backends/dtype.h"
#include "tuner/support/memory.h"

/* A function's statements, between which the emitter puts the steps that each one needs. */
typedef struct body {
    emitter *emitter, steps;
    text text;
} body;

static void begin(body *body, emitter *emitter)
{
    *body = (struct body){.emitter = emitter};
    body->steps.stream = keep_begin(&body->text);
    emitter->steps = emitter->params ? NULL : &body->steps;
}

static const char *end(body *body, const char *more_parameters)
{
    fputs("    return 1;\n", body->steps.stream);
    body->emitter->steps = NULL;
    emitter_free(&body->steps);
    return emit_body(body->emitter, body->emitter->params ? "int" : "__attribute__((flatten)) int",
                     more_parameters, keep_end(&body->text));
}

static void require(body *body, const char *condition)
{
    fprintf(body->steps.stream, "    if (!(%s))\n        return 0;\n", condition);
}

static void require_within(body *body, const char *need, limit limit)
{
    require(body,
            keep_format("%s <= %s", need, keep_format(body->emitter->read, SLOT_LIMITS + limit)));
}

static bool reads_problem(const expr *expr)
{
    return expr && ((expr->op == EXPR_SLOT && !expr->params) || reads_problem(expr->a) ||
                    reads_problem(expr->b) || reads_problem(expr->c));
}

/* A tuned config has passed those that read only parameters, so a ranking may skip them. */
static void require_constraints(body *body, const variant *variant, bool all)
{
    for (size_t i = 0; i < variant->constraint_count; i++)
        if (all || reads_problem(variant->constraints[i]))
            require(body,
                    keep_format("%s != 0", emit_number(body->emitter, variant->constraints[i])));
}

const char *emit_tiling(emitter *emitter, const variant *variant)
{
    body body;
    const char *tiles = "1", *filled = "1";
    begin(&body, emitter);
    require_constraints(&body, variant, false);
    for (size_t i = 0; i < MAX_TILE_AXES && variant->tiles[i]; i++) {
        const char *count = emit_number(emitter, variant->tiles[i]);
        tiles = keep_format("%s * kt_ceil(%s, fault)", tiles, count);
        filled = keep_format("%s * %s", filled, count);
    }
    const char *slices = variant->slices ? emit_number(emitter, variant->slices) : "1";
    const char *sliced =
        variant->sliced_tiles ? emit_number(emitter, variant->sliced_tiles) : "tiling->tiles";
    fprintf(body.steps.stream,
            "    tiling->tiles = %s;\n    tiling->filled = %s;\n    tiling->slices = %s;\n    "
            "tiling->sliced = %s;\n",
            tiles, filled, slices, sliced);
    return end(&body, ", kt_tiling *tiling");
}

const char *emit_count(emitter *emitter, const expr *count, const char *fallback)
{
    return count ? keep_format("kt_whole(%s, 0, 1e15, fault)", emit_number(emitter, count))
                 : fallback;
}

const char *emit_bytes(emitter *emitter, const arg_spec *arg)
{
    return keep_format("(%u * %s)", dtypes[arg->declared.type].size,
                       emit_count(emitter, arg->size, "0"));
}

const char *emit_shared_bytes(emitter *emitter, const variant *variant, const launch_spec *launch)
{
    const char *sum = emit_count(emitter, launch->shared, "0");
    sum = keep_format("%s + %s", sum, emit_count(emitter, launch->dynamic_shared, "0"));
    for (size_t i = 0; i < launch->array_count; i++) {
        const array_spec *array = &launch->arrays[i];
        uint32_t each = array->declared.lanes * dtypes[array->declared.type].size;
        sum = keep_format("%u * (kt_ceil((%s) / %u.0, fault) + %s)", each, sum, each,
                          emit_count(emitter, array->size, "0"));
    }
    for (size_t i = 0; i < launch->arg_count; i++)
        if (variant->args[launch->args[i]].declared.kind == ARG_LOCAL)
            sum = keep_format("%s + %s", sum, emit_bytes(emitter, &variant->args[launch->args[i]]));
    return keep_format("(%s)", sum);
}

static void require_launch(body *body, const variant *variant, const launch_spec *launch)
{
    const char *threads = "1";
    for (int axis = 0; axis < 3; axis++) {
        const char *size = emit_count(body->emitter, launch->workgroup[axis], "1");
        require(body, keep_format("%s > 0", size));
        require_within(body, size, LIMIT_WORKGROUP_X + axis);
        require_within(body, emit_count(body->emitter, launch->groups[axis], "1"),
                       LIMIT_GROUPS_X + axis);
        threads = keep_format("%s * %s", threads, size);
    }
    require_within(body, threads, LIMIT_WORKGROUP);
    require_within(body, emit_shared_bytes(body->emitter, variant, launch), LIMIT_SHARED_MEMORY);
}

static void require_arg(body *body, const variant *variant, const arg_spec *arg)
{
    const dtype_traits *type = &dtypes[arg->declared.type];
    double end = ldexp(1, 8 * (int)type->size - type->is_signed);
    for (size_t lane = 0; arg->declared.kind == ARG_SCALAR && lane < arg->declared.lanes; lane++) {
        const char *number = emit_number(body->emitter, arg->values[lane]);
        if (!dtype_is_float(arg->declared.type))
            number = keep_format("kt_whole(%s, %s, %s, fault)", number,
                                 c_number(type->is_signed ? -end : 0), c_number(end));
        fprintf(body->steps.stream, "    (void)%s;\n", number);
    }
    if (!arg->size)
        return;
    require_within(body, emit_bytes(body->emitter, arg), LIMIT_BUFFER);
    if (variant_is_portable(variant))
        require(body, keep_format("%s <= INT32_MAX", emit_number(body->emitter, arg->size)));
}

const char *emit_legality(emitter *emitter, const variant *variant, bool with_values)
{
    body body;
    begin(&body, emitter);
    require_constraints(&body, variant, true);
    for (size_t i = 0; i < variant->launch_count; i++)
        if (variant->launches[i].language < LANGUAGE_HOST)
            require_launch(&body, variant, &variant->launches[i]);
    for (size_t i = 0; i < variant->arg_count; i++)
        require_arg(&body, variant, &variant->args[i]);
    if (!with_values)
        return end(&body, "");
    const expr *exprs[MAX_CALL_EXPRS];
    for (size_t i = 0, count = variant_call_exprs(variant, exprs); i < count; i++)
        fprintf(body.steps.stream, "    out[%zu] = %s;\n", i, emit_number(emitter, exprs[i]));
    fputs("    (void)out;\n", body.steps.stream);
    return end(&body, ", double *out");
}
