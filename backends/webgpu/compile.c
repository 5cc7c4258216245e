#include "backends/webgpu/compile.h"

#include <string.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/vulkan/compile.h"
#include "backends/webgpu/wgsl.h"

extern const char backends_vulkan_prelude_comp[], backends_webgpu_prelude_comp[];

uint32_t webgpu_scalars_binding(const program_source *source)
{
    uint32_t buffers = 0;
    for (size_t i = 0; i < source->arg_count; i++)
        buffers += source->args[i].kind == ARG_BUFFER;
    return buffers;
}

static void print_buffer(FILE *stream, const program_source *source, const program_arg *arg)
{
    const char *name = arg->name, *type = dtypes[arg->type].name;
    const char *whole =
        arg->type == KTUNE_I8 || arg->type == KTUNE_I16 || arg->type == KTUNE_I32 ? "int" : "uint";
    unsigned bits = 8 * (unsigned)dtypes[arg->type].size;
    bool is_atomic =
        !dtype_is_float(arg->type) && (strstr(source->text, "ATOMIC_") ||
                                       (source->helpers && strstr(source->helpers, "ATOMIC_")));
    if (arg->writable && (bits < 32 || is_atomic))
        fprintf(stream, "KT_SINGLES(%s, %d, %s)\n", name, arg->binding, bits < 32 ? "uint" : whole);
    else
        fprintf(stream, "KT_QUADS(%s, %d)\n", name, arg->binding);
    if (bits == 32)
        fprintf(stream, "KT_ELEMENTS_%s(%s)\n", type, name);
    else
        fprintf(stream, "KT_NARROW(%s, %s, %uu)\n", name, whole, bits);
    if (bits < 32 && arg->writable)
        fprintf(stream, "KT_NARROW_STORES(%s, %s, %uu)\n", name, whole, bits);
    fprintf(stream,
            "#undef kt_store_%s\n#define kt_store_%s(kt_i, kt_v) kt_put_%s(u32(kt_i), "
            "kt_encode_%s(kt_v))\n",
            name, name, name, type);
}

static void print_opening(FILE *stream, const program_source *source)
{
    fprintf(stream, "%s\nlayout(binding = %u, std140) uniform kt_scalars {\n",
            backends_webgpu_prelude_comp, webgpu_scalars_binding(source));
    glsl_print_scalars(stream, source);
    for (size_t i = 0; i < source->arg_count; i++)
        if (source->args[i].kind == ARG_BUFFER)
            print_buffer(stream, source, &source->args[i]);
    glsl_print_entry(stream, source);
}

/* WebGPU refuses a constant that is infinite or NaN. A recent shaderc would fold one from its bits,
 * but for a 0 that only the driver can see. */
#define SWITCHES(is_like_cuda)                                                       \
    "#define KT_LANES 0\n#define KT_ROUNDING 0\n#define KT_SUBNORMALS 0\n"           \
    "#define f32_from_bits(x) uintBitsToFloat((x) | gl_LocalInvocationID.z >> 31)\n" \
    "#define KT_LIKE_CUDA " #is_like_cuda "\n"

/* NVIDIA's own driver converts halves as it does for vulkan. */
static const dialect *dialect_of(const target *target)
{
    static const dialect dialects[] = {{backends_vulkan_prelude_comp, print_opening, SWITCHES(0)},
                                       {backends_vulkan_prelude_comp, print_opening, SWITCHES(1)}};
    return &dialects[strncmp(target->driver, "NVIDIA ", strlen("NVIDIA ")) == 0];
}

void webgpu_describe_compiler(target *target)
{
    char name[MAX_NAME];
    SET_TEXT(name, "wgpu 27, and %.100s", target->compiler);
    dialect_describe_compiler(dialect_of(target), name, target);
    target->prelude_hash = hash_text(target->prelude_hash, backends_webgpu_prelude_comp);
}

ktune_status webgpu_expand(const context *context, const program_source *source, blob *out_text)
{
    return source->language == LANGUAGE_WGSL
               ? wgsl_expand(source, out_text)
               : dialect_expand(dialect_of(&context->target), &context->target, source, out_text);
}

ktune_status webgpu_translate(const context *context, const program_source *source, bool unrolls,
                              blob *out_binary)
{
    static const char *const optimize[] = {"-O"};
    blob glsl;
    TRY(webgpu_expand(context, source, &glsl));
    ktune_status status =
        glsl_compile(&(program_source){LANGUAGE_PORTABLE, source->file, .options = optimize,
                                       .option_count = unrolls},
                     glsl.data, out_binary);
    blob_free(&glsl);
    return status;
}

/* wgpu drops the hints to unroll, and gives each loop a counter that keeps the driver from doing
 * it. So shaderc unrolls first, or arrays would not stay in registers. */
ktune_status webgpu_compile(context *context, const program_source *source, blob *out_binary)
{
    return source->language == LANGUAGE_WGSL
               ? wgsl_expand(source, out_binary)
               : webgpu_translate(context, source, strstr(source->text, "UNROLL"), out_binary);
}
