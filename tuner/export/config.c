/* One config as functions of a header, with its parameters built in. */
#include <inttypes.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/vulkan/compile.h"
#include "backends/vulkan/spirv.h"
#include "kernels/engine/call.h"
#include "kernels/engine/pairs.h"
#include "tuner/export/writer.h"
#include "tuner/generate/legality.h"
#include "tuner/manifest/input.h"

enum { MOST_SIZED_CONSTANTS = 32 }; /* as in target.in */

static void put_count(writer *writer, const char *place, const char *code)
{
    put(writer, "    %s = (size_t)%s;\n", place, prefixed(writer, code));
}

static const char *backends_of(language language)
{
    const char *list = "";
    for (size_t i = 0; backends[i]; i++)
        if (backend_compiles(backends[i], language))
            list = keep_format("%s%s%s", list, list[0] ? "," : "", backends[i]->name);
    return list;
}

static void put_target_check(writer *writer, const variant *variant)
{
    for (size_t i = 0; i < variant->launch_count; i++)
        put(writer,
            "    if (device->backend && !kt_listed(device->backend, \"%s\"))\n        return 0;\n",
            backends_of(variant->launches[i].language));
    for (feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (variant->features & FEATURE_BIT(feature))
            put(writer, "    if (!kt_listed(\"%s\", device->features))\n        return 0;\n",
                feature_names[feature]);
}

static void put_params(writer *writer, const candidate *candidate)
{
    for (size_t i = 0; i < candidate->variant->param_count; i++) {
        const char *name = candidate->variant->params[i].name;
        char text[MAX_VALUE_TEXT];
        value_format(candidate->slots[SLOT_PARAMS + i], text);
        put(writer, "    out->params.%s = %s;\n", member_name(name),
            param_kind(candidate->kernel, name) == VALUE_TEXT ? c_string(text) : text);
    }
}

static void put_args(writer *writer, const variant *variant)
{
    for (size_t i = 0; i < variant->arg_count; i++) {
        const arg_spec *arg = variant->args[i];
        const char *name = member_name(arg->declared.name);
        if (arg->declared.kind != ARG_SCALAR)
            put_count(writer, keep_format("out->bytes.%s", name), emit_bytes(&writer->code, arg));
        else if (arg->declared.lanes == 1)
            put(writer, "    out->values.%s = %s%s;\n", name,
                dtype_is_float(arg->declared.type) ? "" : "(int64_t)",
                number_code(writer, arg->values[0]));
    }
}

static void put_grid(writer *writer, const variant *variant, const launch_spec *launch)
{
    emitter *code = &writer->code;
    for (int axis = 0; axis < 3; axis++) {
        put_count(writer, keep_format("launch->workgroup[%d]", axis),
                  emit_count(code, launch->workgroup[axis], "1"));
        put_count(writer, keep_format("launch->groups[%d]", axis),
                  emit_count(code, launch->groups[axis], "1"));
        put(writer, "    launch->global[%d] = launch->workgroup[%d] * launch->groups[%d];\n", axis,
            axis, axis);
    }
    put_count(writer, "launch->shared_bytes", emit_shared_bytes(code, variant, launch));
    put_count(writer, "launch->dynamic_shared_bytes",
              emit_count(code, launch->dynamic_shared, "0"));
}

size_t put_option_text(writer *writer, const char *text)
{
    put(writer, "    kt_add_text(launch, %s);\n", c_string(text));
    return strlen(text);
}

static const char *quoted(const char *text)
{
    return strchr(text, ' ') ? keep_format("\"%s\"", text) : text;
}

static const char *is_real_code(writer *writer, const expr *expr, const char *otherwise);

static const char *choice_code(const char *condition, const char *yes, const char *no)
{
    return strcmp(yes, no) == 0 ? yes : keep_format("(%s ? %s : %s)", condition, yes, no);
}

/* Of the list's first item that equals the result; `rest` if none does. */
static const char *item_is_real_code(writer *writer, const expr *list, const char *result,
                                     const char *rest)
{
    if (list->op == EXPR_JOIN)
        return item_is_real_code(writer, list->a, result,
                                 item_is_real_code(writer, list->b, result, rest));
    if (list->op != EXPR_ITEM)
        return rest;
    return choice_code(keep_format("%s == %s", number_code(writer, list->a), result),
                       is_real_code(writer, list->a, rest), rest);
}

/* A header computes in doubles, but a macro of 512 is not one of 512.0. Gives C that tells which
 * the tuner would have made, or for a comprehension `otherwise`. */
static const char *is_real_code(writer *writer, const expr *expr, const char *otherwise)
{
    value known;
    expr_op op = expr->op;
    if (emit_fold(&writer->code, expr, &known))
        return known.kind == VALUE_REAL ? "1" : "0";
    if (op == EXPR_DIVIDE || op == EXPR_FLOAT || op == EXPR_SQRT || op == EXPR_LOG2)
        return "1";
    if (op == EXPR_MIN || op == EXPR_MAX)
        return item_is_real_code(writer, expr->a, number_code(writer, expr), otherwise);
    if (op == EXPR_SUM)
        return otherwise;
    if (op == EXPR_NEGATE || op == EXPR_ABS)
        return is_real_code(writer, expr->a, otherwise);
    if (!(op >= EXPR_AND && op <= EXPR_IF) && !(op >= EXPR_ADD && op <= EXPR_POWER))
        return "0";
    const char *first = is_real_code(writer, expr->a, otherwise);
    const char *second = is_real_code(writer, op == EXPR_IF ? expr->c : expr->b, otherwise);
    if (op == EXPR_POWER)
        second = choice_code(keep_format("%s < 0", number_code(writer, expr->b)), "1", second);
    if (op >= EXPR_ADD)
        return first[0] == '0' ? second : choice_code(first, "1", second);
    return choice_code(keep_format("%s %s 0",
                                   number_code(writer, op == EXPR_IF ? expr->b : expr->a),
                                   op == EXPR_AND ? "==" : "!="),
                       first, second);
}

/* A macro's value, which may follow from the sizes. */
size_t put_define(writer *writer, const expr *expr, const char *sample)
{
    char text[MAX_VALUE_TEXT];
    value known;
    if (emit_fold(&writer->code, expr, &known)) {
        value_format(known, text);
        return put_option_text(writer, quoted(text));
    }
    if (expr->op != EXPR_IF) {
        put(writer, "    kt_add_number(launch, %s, %s);\n", number_code(writer, expr),
            is_real_code(writer, expr, strpbrk(sample, ".e") ? "1" : "0"));
        return MAX_SHORT_NAME;
    }
    put(writer, "    if (%s != 0) {\n", number_code(writer, expr->b));
    size_t most = put_define(writer, expr->a, sample);
    put(writer, "    } else {\n");
    most += put_define(writer, expr->c, sample);
    put(writer, "    }\n");
    return most;
}

static size_t put_options(writer *writer, const launch_spec *launch, const program_source *source)
{
    size_t length = 0, first_define = source->constant_count - launch->define_count;
    const char *space = "";
    for (size_t i = 0; i < source->option_count; i++, space = " ")
        length += put_option_text(writer, keep_format("%s%s", space, source->options[i]));
    for (size_t i = 0; i < source->constant_count; i++) {
        const program_constant *constant = &source->constants[i];
        if (constant->id != NOT_SET)
            continue;
        length += put_option_text(
            writer, keep_format("%s-D%s%s=%s", space, source->stands_alone ? GIVEN_PREFIX : "",
                                constant->name, i < first_define ? quoted(constant->text) : ""));
        if (i >= first_define)
            length += put_define(writer, launch->defines[i - first_define].value, constant->text);
        space = " ";
    }
    return length;
}

/* Those that follow from the sizes go into the caller's struct, with copies of the others. */
static ktune_status put_sized_constants(writer *writer, const launch_spec *launch,
                                        const shader_interface *shader)
{
    for (uint32_t i = 0, copied = 0; i < shader->constant_count; i++) {
        const shader_constant *constant = &shader->constants[i];
        for (size_t d = 0; d < launch->define_count; d++) {
            const define_spec *define = &launch->defines[d];
            if (!define->is_specialized || (uint32_t)define->constant_id != constant->id ||
                emit_fold(&writer->code, define->value, &(value){0}))
                continue;
            if (shader->constant_count > MOST_SIZED_CONSTANTS ||
                (constant->is_float && constant->size < 4))
                return fail(KTUNE_OVER_LIMIT,
                            "a header has room for %d specialization constants, and none of f16 "
                            "that follows from a size",
                            MOST_SIZED_CONSTANTS);
            if (!copied++)
                put(writer, "    launch->specialization_data = memcpy(launch->specialization_room, "
                            "data, sizeof data);\n");
            const char *type = !constant->is_float   ? "int64_t"
                               : constant->size == 4 ? "float"
                                                     : "double";
            put(writer,
                "    {\n    %s x = (%s)%s;\n    memcpy(&launch->specialization_room[%u], &x, "
                "sizeof x);\n    }\n",
                type, type, number_code(writer, define->value), i);
        }
    }
    return KTUNE_OK;
}

/* Only the shader knows each constant's type. */
static ktune_status put_specializations(writer *writer, const launch_spec *launch,
                                        const program_source *source)
{
    static shader_interface shader;
    bool has_any = false;
    for (size_t i = 0; i < source->constant_count; i++)
        has_any |= source->constants[i].id != NOT_SET;
    if (!has_any)
        return KTUNE_OK;
    blob code;
    TRY(vulkan_make_spirv(NULL, source, &code));
    ktune_status status = spirv_reflect(
        code, source, source->language == LANGUAGE_SPIRV ? source->entry : "main", &shader);
    blob_free(&code);
    if (status != KTUNE_OK || shader.constant_count == 0)
        return status;
    put(writer, "    {\n    static const $_specialization entries[] = {");
    for (uint32_t i = 0; i < shader.constant_count; i++)
        put(writer, "{%u, %u, %u}, ", shader.constants[i].id, 8 * i, shader.constants[i].size);
    put(writer, "};\n    static const uint64_t data[] = {");
    for (uint32_t i = 0; i < shader.constant_count; i++)
        put(writer, "%" PRIu64 "U, ", shader.constants[i].bits);
    put(writer,
        "};\n    launch->specialization_count = %u;\n    launch->specializations = entries;\n"
        "    launch->specialization_bytes = sizeof data;\n    launch->specialization_data = "
        "data;\n",
        shader.constant_count);
    status = put_sized_constants(writer, launch, &shader);
    put(writer, "    }\n");
    return status;
}

/* What does not depend on the sizes is learned at any shape that will do: a tuned one, or a sample.
 */
static ktune_status describe_sample(const catalog_kernel *owner, const launch_spec *own_launch,
                                    candidate *candidate, program_source *out_source)
{
    static const int64_t sample_sizes[] = {1, 64, 15 * 1024};
    size_t count = owner->kernel->size_count;
    launch_grid grid;
    launch_spec without_groups = *own_launch, *launch = &without_groups;
    memset(launch->groups, 0, sizeof launch->groups); /* which may suit few shapes */
    for (const kt_section *section = owner->sections;
         section < owner->sections + owner->section_count; section++) {
        for (int e = 0; e < section->entry_count; e++) {
            for (size_t i = 0; i < count; i++)
                candidate->slots[SLOT_SIZES + i] =
                    integer_value(section->entries[(size_t)e * (count + 2) + i]);
            if (describe_program(candidate, launch, &grid, out_source) == KTUNE_OK)
                return KTUNE_OK;
        }
    }
    ktune_status status = KTUNE_INVALID;
    for (size_t sample = 0; status != KTUNE_OK && sample < COUNT_OF(sample_sizes); sample++) {
        for (size_t i = 0; i < count; i++)
            candidate->slots[SLOT_SIZES + i] = integer_value(sample_sizes[sample]);
        status = describe_program(candidate, launch, &grid, out_source);
    }
    return status;
}

static ktune_status put_fill(writer *writer, const catalog_kernel *owner, candidate *candidate,
                             size_t index)
{
    static program_source source;
    const variant *variant = candidate->variant;
    put(writer,
        "\nstatic inline int %s_kt_fill_%zu(double *v, int *fault, const $_target *device, void "
        "*config)\n{\n",
        writer->name, index);
    put(writer, "    %s_config *out = (%s_config *)config;\n    $_kernel_launch *launch;\n",
        writer->name, writer->name);
    put_target_check(writer, variant);
    put(writer, "    if (!%s(v, fault) || *fault)\n        return 0;\n",
        prefixed(writer, emit_legality(&writer->code, variant, false)));
    put(writer, "    memset(out, 0, sizeof *out);\n    out->variant = %s;\n",
        c_string(variant->name));
    put_params(writer, candidate);
    put_args(writer, variant);
    put_count(writer, "out->repeat", emit_count(&writer->code, variant->repeat, "1"));
    for (const launch_spec *launch = variant->launches;
         launch < variant->launches + variant->launch_count; launch++) {
        TRY(describe_sample(owner, launch, candidate, &source));
        source.stands_alone = writer->embeds && source.language == LANGUAGE_PORTABLE;
        put(writer,
            "    launch = &out->launches[out->launch_count++];\n    launch->source = %s;\n    "
            "launch->entry = %s;\n",
            c_string(launch->file), c_string(source.stands_alone ? PORTABLE_ENTRY : source.entry));
        put_grid(writer, variant, launch);

        size_t length = put_options(writer, launch, &source);
        if (source.stands_alone)
            TRY(put_embedded(writer, variant, launch, &source, &length));
        writer->most_options = max_u64(writer->most_options, length);
        TRY(put_specializations(writer, launch, &source));
    }
    put(writer, "    return !*fault;\n}\n");
    return KTUNE_OK;
}

ktune_status put_config(writer *writer, const catalog_kernel *owner, const entrant *entrant,
                        size_t index, const char **out_functions)
{
    const kernel *kernel = owner->kernel;
    target roomy = target_without_limits();
    candidate candidate;
    SET_TEXT(roomy.backend, "vulkan");
    candidate_init(&candidate, kernel, &kernel->variants[entrant->variant], &roomy, &(shape){0});
    candidate_choose(&candidate, &entrant->config);
    writer->code.params = candidate.slots;
    *out_functions = keep_format("{%s, %s_kt_fill_%zu, %zu}",
                                 prefixed(writer, emit_tiling(&writer->code, candidate.variant)),
                                 writer->name, index, entrant->variant);
    ktune_status status = put_fill(writer, owner, &candidate, index);
    writer->code.params = NULL;
    if (status == KTUNE_OK)
        return status;
    set_error("%s/%s: %s", kernel->name, candidate.variant->name, ktune_last_error());
    if (status != KTUNE_INVALID && status != KTUNE_COMPILE_FAILED && status != KTUNE_OVER_LIMIT)
        return status;
    /* One kernel's fault must not cost the others their header. */
    fprintf(stderr, "warning: the header leaves out a config of %s\n", ktune_last_error());
    put(writer, "    (void)launch;\n    return 0;\n}\n");
    return KTUNE_OK;
}
