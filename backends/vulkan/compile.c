#include "backends/vulkan/compile.h"

#include <shaderc/shaderc.h>
#include <string.h>

#include "backends/bundle.h"
#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/support/library.h"
#include "backends/vulkan/glslc.h"

#define SHADERC_FUNCTIONS(X)                  \
    X(get_spv_version)                        \
    X(compiler_initialize)                    \
    X(compiler_release)                       \
    X(compile_options_initialize)             \
    X(compile_options_release)                \
    X(compile_options_add_macro_definition)   \
    X(compile_options_set_target_env)         \
    X(compile_options_set_optimization_level) \
    X(compile_into_spv)                       \
    X(result_release)                         \
    X(result_get_compilation_status)          \
    X(result_get_error_message)               \
    X(result_get_length)                      \
    X(result_get_bytes)

#define POINTER(name) __typeof__(shaderc_##name) *(name);
static struct {
    SHADERC_FUNCTIONS(POINTER)
} shaderc;

static ktune_status load_shaderc(void)
{
#define SYMBOL(name) {"shaderc_" #name, &shaderc.name, false},
    static const library_symbol symbols[] = {SHADERC_FUNCTIONS(SYMBOL)};
    static const char *const files[] = {"libshaderc.so.1", "libshaderc_shared.so.1",
                                        "libshaderc_shared.so", NULL};
    static library compiler = {files, symbols, COUNT_OF(symbols), false};
    return library_load(&compiler);
}

static void print_view(FILE *stream, const program_arg *arg, const char *view, ktune_dtype type,
                       uint32_t lanes)
{
    fprintf(stream, "layout(set = %d, binding = %d, std430) %sbuffer kt_block_%s_%s { ", arg->set,
            arg->binding, arg->writable ? "" : "readonly ", view, arg->name);
    dialect_print_type(stream, type, lanes);
    fprintf(stream, " kt_%s_%s[]; };\n", view, arg->name);
}

void glsl_print_scalars(FILE *stream, const program_source *source)
{
    for (size_t i = 0; i < source->arg_count; i++) {
        if (source->args[i].kind == ARG_SCALAR) {
            dialect_print_type(stream, source->args[i].type, source->args[i].lanes);
            fprintf(stream, " %s;\n", source->args[i].name);
        }
    }
    for (size_t i = 0; !source->stands_alone && i < source->arg_count; i++)
        if (source->args[i].kind == ARG_BUFFER)
            fprintf(stream, "u32 kt_offset_%s;\n", source->args[i].name);
    fputs("};\n", stream);
}

void glsl_print_entry(FILE *stream, const program_source *source)
{
    fputs("layout(KT_LOCAL_SIZE) in;\n", stream);
    for (size_t i = 0; i < source->array_count; i++) {
        const program_array *array = &source->arrays[i];
        fputs("shared ", stream);
        dialect_print_type(stream, array->type, array->lanes);
        fprintf(stream, " %s[", array->name);
        dialect_print_length(stream, source, array);
        fputs("];\n", stream);
    }
    fputs("KT_SCRATCH(shared)\nvoid main()\n{\n", stream);
}

static void print_opening(FILE *stream, const program_source *source)
{
    bool has_constants = !source->stands_alone;
    for (size_t i = 0; i < source->arg_count; i++)
        has_constants |= source->args[i].kind == ARG_SCALAR;
    if (has_constants) {
        fputs("layout(push_constant) uniform kt_push {\n", stream);
        glsl_print_scalars(stream, source);
    }
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        if (arg->kind != ARG_BUFFER)
            continue;
        if (source->stands_alone)
            fprintf(stream, "#define kt_offset_%s 0u\n", arg->name);
        print_view(stream, arg, "ones", arg->type, 1);
        print_view(stream, arg, "words", KTUNE_U32, 4);
        if (dialect_has_fours(arg->type))
            print_view(stream, arg, "fours", arg->type, 4);
    }
    glsl_print_entry(stream, source);
}

extern const char backends_vulkan_prelude_comp[];
static const dialect glsl_dialect = {backends_vulkan_prelude_comp, print_opening};

static void define(shaderc_compile_options_t options, const char *name, size_t name_size,
                   const char *value)
{
    shaderc.compile_options_add_macro_definition(options, name, name_size, value, strlen(value));
}

static const char environment_option[] = "--target-env=vulkan1.";

/* Allows glslc's spelling of the options that matter to a compute shader. */
static ktune_status check_option(const char *option)
{
    bool is_environment = strlen(option) == sizeof environment_option &&
                          !strncmp(option, environment_option, strlen(environment_option));
    if (is_environment || strncmp(option, "-D", 2) == 0 || strcmp(option, "-O") == 0)
        return KTUNE_OK;
    return fail(KTUNE_COMPILE_FAILED,
                "unknown GLSL option '%s'; there are -DNAME=VALUE, -O and %sN", option,
                environment_option);
}

static void apply_option(shaderc_compile_options_t options, const char *option)
{
    if (option[1] == 'D') {
        const char *equals = strchrnul(option, '=');
        define(options, option + 2, (size_t)(equals - option) - 2, *equals ? equals + 1 : "1");
    } else if (option[1] == 'O') {
        shaderc.compile_options_set_optimization_level(options,
                                                       shaderc_optimization_level_performance);
    } else {
        uint32_t minor = (uint32_t)(option[strlen(environment_option)] - '0');
        shaderc.compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                               shaderc_env_version_vulkan_1_0 | minor << 12);
    }
}

static void set_options(shaderc_compile_options_t options, const program_source *source)
{
    shaderc.compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_2);
    for (size_t i = 0; source->language == LANGUAGE_GLSL && i < source->constant_count; i++) {
        const program_constant *constant = &source->constants[i];
        if (constant->id == NOT_SET)
            define(options, constant->name, strlen(constant->name), constant->text);
    }
    for (size_t i = 0; i < source->option_count; i++)
        apply_option(options, source->options[i]);
}

static ktune_status copy_code(const char *bytes, size_t size, blob *out_code)
{
    TRY(blob_allocate(size, out_code));
    memcpy(out_code->data, bytes, size);
    return KTUNE_OK;
}

ktune_status glsl_compile(const program_source *source, const char *glsl, blob *out_code)
{
    for (size_t i = 0; i < source->option_count; i++)
        TRY(check_option(source->options[i]));
    if (load_shaderc() != KTUNE_OK)
        return glslc_compile(source, glsl, out_code);

    shaderc_compiler_t compiler = shaderc.compiler_initialize();
    shaderc_compile_options_t options = shaderc.compile_options_initialize();
    ktune_status status = compiler && options ? KTUNE_OK : out_of_memory();
    if (status == KTUNE_OK) {
        set_options(options, source);
        shaderc_compilation_result_t result = shaderc.compile_into_spv(
            compiler, glsl, strlen(glsl), shaderc_compute_shader, source->file, "main", options);
        if (!result)
            status = out_of_memory();
        else if (shaderc.result_get_compilation_status(result) !=
                 shaderc_compilation_status_success)
            status = fail(KTUNE_COMPILE_FAILED, "%s", shaderc.result_get_error_message(result));
        else
            status = copy_code(shaderc.result_get_bytes(result), shaderc.result_get_length(result),
                               out_code);
        shaderc.result_release(result);
    }
    shaderc.compile_options_release(options);
    shaderc.compiler_release(compiler);
    return status;
}

/* shaderc tells no version, so it is tried. */
static bool knows_matrices(void)
{
    static const program_source probe = {.language = LANGUAGE_GLSL, .file = "probe"};
    const char *glsl =
        "#version 450\n#extension GL_KHR_cooperative_matrix : require\nvoid main() {}";
    blob code;
    if (glsl_compile(&probe, glsl, &code) != KTUNE_OK)
        return false;
    blob_free(&code);
    return true;
}

ktune_status vulkan_describe_compiler(target *target)
{
    char name[MAX_NAME];
    bool is_bundled = bundle_covers("vulkan", target);
    if (is_bundled) {
        SET_TEXT(name, "a bundle");
    } else if (load_shaderc() == KTUNE_OK) {
        unsigned version, revision;
        shaderc.get_spv_version(&version, &revision);
        SET_TEXT(name, "shaderc for SPIR-V %u.%u.%u", version >> 16, (version >> 8) & 0xFF,
                 revision);
    } else {
        char reason[MAX_NAME];
        SET_TEXT(reason, "%s", ktune_last_error());
        if (glslc_describe(name, sizeof name) != KTUNE_OK)
            return fail(KTUNE_NOT_FOUND, "%s; %s", reason, ktune_last_error());
    }
    dialect_describe_compiler(&glsl_dialect, name, target);
    target_grant(target, FEATURE_MATRIX_GLSL,
                 target_has(target, FEATURE_F16_MATRICES) && (is_bundled || knows_matrices()));
    for (limit side = LIMIT_MATRIX_M; side <= LIMIT_MATRIX_K; side++)
        target->limits[side] *= target_has(target, FEATURE_MATRIX_GLSL);
    return KTUNE_OK;
}

uint32_t vulkan_program_lanes(const vulkan_context *context, const program_source *source)
{
    return dialect_uses_subgroups(source)
               ? guaranteed_lanes(&context->guarantees, source->workgroup)
               : 0;
}

ktune_status vulkan_expand(const context *context, const program_source *source, blob *out_text)
{
    if (source->language == LANGUAGE_SPIRV)
        return fail(KTUNE_UNSUPPORTED, "%s is SPIR-V, which has no text", source->file);
    const vulkan_context *own = (const vulkan_context *)context;
    const guarantees *sure = &own->guarantees;
    char switches[MAX_NAME];
    SET_TEXT(switches,
             "#define KT_LANES %u\n#define KT_LIKE_CUDA %d\n#define KT_ROUNDING %u\n#define "
             "KT_SUBNORMALS %u\n",
             vulkan_program_lanes(own, source), sure->is_like_cuda, sure->rounding_widths,
             sure->subnormal_widths);
    dialect dialect = glsl_dialect;
    dialect.switches = switches;
    return dialect_expand(&dialect, &context->target, source, out_text);
}

ktune_status vulkan_translate(const context *context, const program_source *source, blob *out_code)
{
    if (source->language == LANGUAGE_GLSL)
        return glsl_compile(source, source->text, out_code);
    blob glsl;
    TRY(vulkan_expand(context, source, &glsl));
    ktune_status status = glsl_compile(source, glsl.data, out_code);
    blob_free(&glsl);
    return status;
}

ktune_status vulkan_make_spirv(const vulkan_context *context, const program_source *source,
                               blob *out_code)
{
    if (source->language == LANGUAGE_SPIRV)
        return copy_code(source->text, source->text_size, out_code);
    if (source->language == LANGUAGE_GLSL)
        return context ? bundle_translate(&context->base, source, out_code)
                       : vulkan_translate(NULL, source, out_code);
    blob plain;
    TRY(bundle_translate(&context->base, source, &plain));
    ktune_status status = guarantees_declare(&context->guarantees, plain, out_code);
    blob_free(&plain);
    return status;
}

/* A bundle's programs convert to f16 by their own code, which needs no mode. */
bool vulkan_adopt(context *context, const bundle_flavor *flavor)
{
    guarantees *sure = &((vulkan_context *)context)->guarantees;
    if ((flavor->lanes && flavor->lanes != sure->lanes) ||
        flavor->is_like_cuda > sure->is_like_cuda)
        return false;
    sure->lanes = flavor->lanes;
    sure->is_like_cuda = flavor->is_like_cuda;
    sure->rounding_widths = sure->subnormal_widths = 0;
    return true;
}

ktune_status vulkan_imagine(context *context, const bundle_flavor *flavor)
{
    ((vulkan_context *)context)->guarantees =
        (guarantees){flavor->lanes, (uint32_t)context->target.limits[LIMIT_WORKGROUP_X],
                     .is_like_cuda = flavor->is_like_cuda};
    return vulkan_describe_compiler(&context->target);
}
