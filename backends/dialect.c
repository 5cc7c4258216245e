#include "backends/dialect.h"

#include <inttypes.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/signature.h"
#include "backends/support/hash.h"

const dialect_fact dialect_features[DIALECT_FEATURES] = {
    {"HAS_F64", FEATURE_F64},
    {"HAS_I64", FEATURE_I64},
    {"HAS_NARROW_STORAGE", FEATURE_NARROW_STORAGE},
    {"HAS_INTEGER_DOT", FEATURE_INTEGER_DOT},
    {"HAS_PTX", FEATURE_PTX}};
const dialect_fact dialect_limits[DIALECT_LIMITS] = {{"FRAGMENT_M", LIMIT_MATRIX_M},
                                                     {"FRAGMENT_N", LIMIT_MATRIX_N},
                                                     {"FRAGMENT_K", LIMIT_MATRIX_K},
                                                     {"FRAGMENT_LANES", LIMIT_SUBGROUP_SIZE}};

void dialect_print_type(FILE *stream, ktune_dtype type, uint32_t lanes)
{
    fputs(dtypes[type].name, stream);
    if (lanes > 1)
        fprintf(stream, "x%u", lanes);
}

void dialect_print_length(FILE *stream, const program_source *source, const program_array *array)
{
    if (source->stands_alone)
        fprintf(stream, GIVEN_PREFIX "%s", array->name);
    else
        fprintf(stream, "%" PRIu64, array->count);
}

uint64_t shared_array_bytes(const program_array *array)
{
    return array->count * array->lanes * dtypes[array->type].size;
}

bool dialect_has_fours(ktune_dtype type)
{
    return dtypes[type].size == 4 || type == KTUNE_F16 || type == KTUNE_BF16;
}

static void print_accessors(FILE *stream, const program_arg *buffer)
{
    const char *name = buffer->name;
    const char *type = dtypes[buffer->type].name;
    fprintf(stream, "#define kt_load_%s(kt_i) kt_decode_%s(KT_AT(%s, kt_i))\n", name, type, name);
    fprintf(stream, "#define kt_store_%s(kt_i, kt_v) KT_AT(%s, kt_i) = kt_encode_%s(kt_v)\n", name,
            name, type);
    fprintf(stream, "#define kt_per_words_%s %uu\n", name,
            16 / (unsigned)dtypes[buffer->type].size);
    if (!dialect_has_fours(buffer->type) && buffer->type != KTUNE_F64)
        return;
    const char *kind = dtypes[buffer->type].size == 4 ? "plain" : type;
    fprintf(stream, "#define kt_four_%s(kt_i) KT_AT4(%sx4, %s, kt_i)\n", name, type, name);
    fprintf(stream, "#define kt_load4_%s(kt_i) KT_LOAD4_%s(%s, kt_i)\n", name, kind, name);
    fprintf(stream, "#define kt_store4_%s(kt_i, kt_v) KT_STORE4_%s(%s, kt_i, kt_v)\n", name, kind,
            name);
    if (dtypes[buffer->type].size == 2)
        fprintf(stream, "#define kt_unpack4_%s %sx4_to_f32x4\n", name, type);
}

static bool mentions(const program_source *source, const char *name)
{
    return strstr(source->text, name) || (source->helpers && strstr(source->helpers, name));
}

bool dialect_uses_subgroups(const program_source *source)
{
    for (size_t i = 0; !source->stands_alone && i < source->constant_count; i++)
        if (strcmp(source->constants[i].name, "USES_SUBGROUPS") == 0 &&
            source->constants[i].number == 0)
            return false;
    return source->language == LANGUAGE_PORTABLE && mentions(source, "SUBGROUP_");
}

bool dialect_uses_fragments(const program_source *source)
{
    return mentions(source, "FRAGMENT_MULTIPLY");
}

static void print_macro(FILE *stream, const program_source *source, const char *name,
                        const char *text)
{
    fprintf(stream, "#define %s %s%s\n", name, source->stands_alone ? GIVEN_PREFIX : "",
            source->stands_alone ? name : text);
}

static void print_number(FILE *stream, const program_source *source, const char *name,
                         uint64_t number)
{
    char text[MAX_SHORT_NAME];
    SET_TEXT(text, "%" PRIu64, number);
    print_macro(stream, source, name, text);
}

static void print_macros(FILE *stream, const program_source *source)
{
    for (size_t i = 0; i < source->constant_count; i++)
        print_macro(stream, source, source->constants[i].name, source->constants[i].text);
}

static void print_located(FILE *stream, const char *file, const char *text)
{
    fprintf(stream, "#line 1 \"%s\"\n%s\n", file, text);
}

static void print_fragments(FILE *stream, const target *target, const program_source *source)
{
    fprintf(stream, "#if %s\n",
            source->stands_alone             ? GIVEN_PREFIX "FRAGMENT_M"
            : target->limits[LIMIT_MATRIX_M] ? "1"
                                             : "0");
    for (size_t i = 0; i < DIALECT_LIMITS; i++)
        print_number(stream, source, dialect_limits[i].macro,
                     target->limits[LIMIT_MATRIX_M] ? target->limits[dialect_limits[i].id] : 0);
    fprintf(stream, "#endif\n%s\n", backends_fragments_kc);
}

static void print_portable(FILE *stream, const dialect *dialect, const target *target,
                           const program_source *source)
{
    bool uses_subgroups = dialect_uses_subgroups(source);
    /* GLSL wants its version line first, so the features follow the prelude's first line. */
    const char *rest = strchr(dialect->prelude, '\n') + 1;
    fwrite(dialect->prelude, 1, (size_t)(rest - dialect->prelude), stream);
    for (size_t i = 0; i < DIALECT_FEATURES; i++)
        print_number(stream, source, dialect_features[i].macro,
                     target_has(target, dialect_features[i].id));
    fputs(dialect->switches ? dialect->switches : "", stream);
    fprintf(stream, "#define KT_USES_SUBGROUPS %d\n", uses_subgroups);
    fprintf(stream, "#define KT_USES_DOT %d\n", mentions(source, "dot_i8x4"));
    fprintf(stream, "%s\n%s\n%s\n%s\n", rest, backends_dialect_kc, backends_vectors_kc,
            uses_subgroups ? backends_subgroups_kc : "#define KT_SCRATCH(storage)");

    print_number(stream, source, "WORKGROUP_X", source->workgroup[0]);
    print_number(stream, source, "WORKGROUP_Y", source->workgroup[1]);
    print_number(stream, source, "WORKGROUP_Z", source->workgroup[2]);
    print_macros(stream, source);
    for (size_t i = 0; i < source->arg_count; i++)
        if (source->args[i].kind == ARG_BUFFER)
            print_accessors(stream, &source->args[i]);
    if (dialect_uses_fragments(source))
        print_fragments(stream, target, source);
    if (source->helpers)
        fprintf(stream, "%s\n", source->helpers);
    dialect->print_opening(stream, source);
    print_located(stream, source->file, source->text);
    fputs("}\n", stream);
}

ktune_status dialect_expand(const dialect *dialect, const target *target,
                            const program_source *source, blob *out_text)
{
    text text;
    TRY(text_begin(&text));
    if (source->language == LANGUAGE_PORTABLE) {
        print_portable(text.stream, dialect, target, source);
    } else {
        print_macros(text.stream, source);
        if (!source->is_users && dialect && dialect->print_signature_macro)
            dialect->print_signature_macro(text.stream, source);
        if (source->is_users &&
            (source->language == LANGUAGE_HOST || is_cuda_or_hip(source->language)))
            print_with_assertions(text.stream, source);
        else
            print_located(text.stream, source->file, source->text);
        if (dialect && dialect->print_ending)
            dialect->print_ending(text.stream, source);
    }
    return text_end(&text, out_text);
}

void dialect_describe_compiler(const dialect *dialect, const char *compiler, target *target)
{
    uint64_t hash = hash_text(hash_text(0, dialect->prelude), backends_dialect_kc);
    hash = hash_text(hash_text(hash, backends_vectors_kc), backends_subgroups_kc);
    target->prelude_hash = hash_text(hash, backends_fragments_kc);
    SET_TEXT(target->compiler, "%s", compiler);
}

ktune_status compile_failure(const target *target, const char *log)
{
    static const char complaint[] = "uses too much shared data (";
    static const char of_amd[] = "local memory (";
    const char *found = strstr(log, of_amd);
    if (found && strstr(found, "exceeds limit"))
        return fail(KTUNE_OVER_LIMIT, "needs %lu bytes of shared memory, which %s (%s) lacks",
                    strtoul(found + strlen(of_amd), NULL, 10), target->device, target->backend);
    found = strstr(log, complaint);
    if (!found)
        return fail(KTUNE_COMPILE_FAILED, "%s", log);
    char *end;
    unsigned long need = strtoul(found + strlen(complaint), &end, 16);
    const char *comma = strchr(end, ',');
    return fail(KTUNE_OVER_LIMIT, "needs %lu bytes of static shared memory; %s (%s) has %lu", need,
                target->device, target->backend, comma ? strtoul(comma + 1, NULL, 16) : 0);
}
