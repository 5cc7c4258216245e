/* A portable kernel's code in a header: one text for each API, which all configs share, and the
 * SPIR-V of each config. */
#include <inttypes.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/modules/compile.h"
#include "backends/support/hash.h"
#include "backends/vulkan/compile.h"
#include "tuner/export/writer.h"
#include "tuner/generate/legality.h"
#include "tuner/manifest/input.h"
#include "tuner/support/words.h"

/* Declares an array before the header's functions, unless an equal one is there. Gives its name. */
static const char *put_array(writer *writer, const char *type, const char *numbers)
{
    const char *name = keep_format("kt_code_%016" PRIx64, hash_text(0, numbers));
    if (!is_one_of(name, writer->embedded)) {
        writer->embedded = keep_format("%s %s", name, writer->embedded);
        fprintf(writer->code.stream, "\nstatic const %s %s[] = {\n        %s};\n", type, name,
                numbers);
    }
    return prefixed(writer, name);
}

static size_t put_given(writer *writer, const char *name, const char *code)
{
    size_t length = put_option_text(writer, keep_format(" -D" GIVEN_PREFIX "%s=", name));
    put(writer, "    kt_add_number(launch, (double)%s, 0);\n", prefixed(writer, code));
    return length + MAX_SHORT_NAME;
}

static const char *length_code(writer *writer, const array_spec *array)
{
    return keep_format("kt_max(%s, 1)", emit_count(&writer->code, array->size, "1"));
}

/* Those of the dialect; the kernel's own are among the options already. */
static size_t put_macros(writer *writer, const launch_spec *launch, const program_source *source)
{
    size_t length = 0;
    for (int axis = 0; axis < 3; axis++)
        length += put_given(writer, keep_format("WORKGROUP_%c", "XYZ"[axis]),
                            keep_format("launch->workgroup[%d]", axis));
    for (size_t i = 0; i < launch->array_count; i++)
        length +=
            put_given(writer, source->arrays[i].name, length_code(writer, &launch->arrays[i]));
    for (size_t i = 0; i < DIALECT_FEATURES; i++)
        length += put_given(writer, dialect_features[i].macro,
                            keep_format("kt_listed(\"%s\", device->features)",
                                        feature_names[dialect_features[i].id]));
    for (size_t i = 0; dialect_uses_fragments(source) && i < DIALECT_LIMITS; i++)
        length += put_given(writer, dialect_limits[i].macro,
                            keep_format("device->%s", limit_names[dialect_limits[i].id]));
    return length;
}

static bool is_fixed(const writer *writer, const expr *expr)
{
    return !expr || emit_fold(&writer->code, expr, &(value){0});
}

/* Whether the program is the same at every size and on every device. */
static bool has_one_program(const writer *writer, const launch_spec *launch,
                            const program_source *source)
{
    bool has_one = !dialect_uses_fragments(source);
    for (int axis = 0; axis < 3; axis++)
        has_one &= is_fixed(writer, launch->workgroup[axis]);
    for (size_t i = 0; i < launch->array_count; i++)
        has_one &= is_fixed(writer, launch->arrays[i].size);
    for (size_t i = 0; i < launch->define_count; i++)
        has_one &= is_fixed(writer, launch->defines[i].value);
    return has_one;
}

static ktune_status expand(const backend *backend, const program_source *source,
                           const char **out_text)
{
    blob text;
    context *context = keep(1, backend->context_size);
    context->backend = backend;
    TRY(backend->expand(context, source, &text));
    *out_text = keep_format("%s", text.data);
    blob_free(&text);
    return KTUNE_OK;
}

/* It takes only the features that its variant needs. */
static ktune_status put_spirv(writer *writer, const variant *variant, const program_source *source,
                              const char *glsl)
{
    const char **options = keep(source->option_count + source->constant_count +
                                    source->array_count + 3 + DIALECT_FEATURES,
                                sizeof *options);
    size_t count = 0;
    for (size_t i = 0; i < source->option_count; i++)
        options[count++] = source->options[i];
#define GIVE(format, ...) options[count++] = keep_format("-D" GIVEN_PREFIX format, __VA_ARGS__)
    for (size_t i = 0; i < source->constant_count; i++)
        GIVE("%s=%s", source->constants[i].name, source->constants[i].text);
    for (int axis = 0; axis < 3; axis++)
        GIVE("WORKGROUP_%c=%u", "XYZ"[axis], source -> workgroup[axis]);
    for (size_t i = 0; i < source->array_count; i++)
        GIVE("%s=%" PRIu64, source->arrays[i].name, source->arrays[i].count);
    for (size_t i = 0; i < DIALECT_FEATURES; i++)
        GIVE("%s=%u", dialect_features[i].macro, variant->features >> dialect_features[i].id & 1);
    blob code;
    TRY(glsl_compile(&(program_source){LANGUAGE_PORTABLE, source->file, .options = options,
                                       .option_count = count},
                     glsl, &code));
    text words;
    FILE *stream = keep_begin(&words);
    for (size_t i = 0; i < code.size / sizeof(uint32_t); i++)
        fprintf(stream, "%" PRIu32 "U,%s", ((const uint32_t *)code.data)[i],
                i % 16 == 15 ? "\n        " : "");
    put(writer, "    launch->spirv = %s;\n    launch->spirv_bytes = %zu;\n",
        put_array(writer, "uint32_t", keep_end(&words)), code.size);
    blob_free(&code);
    return KTUNE_OK;
}

/* CUDA's and HIP's static arrays are small, so those that the sizes may enlarge are dynamic. */
static void put_dynamic_arrays(writer *writer, const launch_spec *launch, program_source *source)
{
    for (size_t i = 0; i < launch->array_count; i++)
        if (!is_fixed(writer, launch->arrays[i].size))
            source->arrays[i].count = MIB;
    for (size_t i = 0; module_array_dynamic_bytes(source) && i < launch->array_count; i++)
        put(writer, "    launch->dynamic_shared_bytes += ((size_t)%s * %zu + 15) / 16 * 16;\n",
            prefixed(writer, length_code(writer, &launch->arrays[i])),
            (size_t)source->arrays[i].lanes * dtypes[source->arrays[i].type].size);
}

ktune_status put_embedded(writer *writer, const variant *variant, const launch_spec *launch,
                          program_source *source, size_t *length)
{
    *length += put_macros(writer, launch, source);
    for (const char *rest = writer->embeds, *name, *text; (name = next_listed(&rest));) {
        const backend *backend = backend_named(name);
        ktune_status status = KTUNE_OK;
        put(writer,
            "    if (!launch->text && kt_listed(\"%s\", device->backend ? device->backend : "
            "\"%s\")) {\n",
            name, name);
        if (backend->expand == module_expand)
            put_dynamic_arrays(writer, launch, source);
        status = expand(backend, source, &text);
        if (status == KTUNE_OK)
            put(writer, "    launch->text = (const char *)%s;\n",
                put_array(writer, "unsigned char", keep_format("%s0", as_numbers(text))));
        if (status == KTUNE_OK && backend_compiles(backend, LANGUAGE_SPIRV) &&
            has_one_program(writer, launch, source))
            status = put_spirv(writer, variant, source, text);
        put(writer, "    }\n");
        if (status != KTUNE_COMPILE_FAILED)
            TRY(status);
        else
            fprintf(stderr, "warning: the header has no SPIR-V for a config of %s: %s\n",
                    variant->name, ktune_last_error());
    }
    return KTUNE_OK;
}
