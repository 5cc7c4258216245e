#include "backends/modules/compile.h"

#include <string.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/signature.h"
#include "backends/support/numbers.h"

#define STATIC_SHARED_LIMIT (48 * KIB)

uint32_t module_array_dynamic_bytes(const program_source *source)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < source->array_count; i++)
        bytes += round_up(shared_array_bytes(&source->arrays[i]), 16);
    return bytes > STATIC_SHARED_LIMIT ? (uint32_t)bytes : 0;
}

static void print_arrays(FILE *stream, const program_source *source)
{
    bool dynamic = module_array_dynamic_bytes(source) > 0;
    if (dynamic)
        fputs("extern __shared__ f32x4 kt_shared[];\nconstexpr u32 kt_place0 = 0;\n", stream);
    for (size_t i = 0; i < source->array_count; i++) {
        const program_array *array = &source->arrays[i];
        fputs("typedef ", stream);
        dialect_print_type(stream, array->type, array->lanes);
        fprintf(stream, " kt_array%zu[", i);
        dialect_print_length(stream, source, array);
        fprintf(stream,
                dynamic ? "];\nauto *const %2$s = *(kt_array%1$zu *)(kt_shared + kt_place%1$zu);\n"
                          "constexpr u32 kt_place%3$zu = kt_place%1$zu + (sizeof(kt_array%1$zu) + "
                          "15) / 16;\n"
                        : "];\n__shared__ kt_array%1$zu %2$s;\n",
                i, array->name, i + 1);
    }
}

static void print_parameters(FILE *stream, const program_source *source, const char *qualifier)
{
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        fprintf(stream, "%s%s", i ? ", " : "", arg->writable ? "" : "const ");
        if (arg->kind == ARG_TENSOR_MAP)
            fputs("__grid_constant__ TensorMap", stream);
        else
            dialect_print_type(stream, arg->type, arg->lanes);
        fprintf(stream, " %s%s", arg->kind == ARG_BUFFER ? qualifier : "", arg->name);
    }
}

static void print_opening(FILE *stream, const program_source *source)
{
    fputs("extern \"C\" __global__ void __launch_bounds__(WORKGROUP_X * WORKGROUP_Y * "
          "WORKGROUP_Z) " PORTABLE_ENTRY "(",
          stream);
    print_parameters(stream, source,
                     source->is_users ? "*__restrict__ " : "*KT_RESTRICT_UNLESS_EARLY ");
    fprintf(stream, ")\n{\n%sKT_SCRATCH(__shared__)\n",
            source->is_users ? "" : "KT_AWAIT_INPUTS\n");
    print_arrays(stream, source);
}

/* A built-in .cu kernel declares PARAMETERS, so its signature can't drift from its manifest. */
static void print_signature_macro(FILE *stream, const program_source *source)
{
    fputs("#define PARAMETERS ", stream);
    print_parameters(stream, source, "*");
    fputs("\n", stream);
}

size_t parameter_bytes(const program_arg *args, size_t count)
{
    if (args->opens)
        return pack_struct(args, count, NULL, NULL);
    if (args->kind == ARG_SCALAR)
        return (size_t)args->lanes * dtypes[args->type].size;
    return args->kind == ARG_TENSOR_MAP ? TENSOR_MAP_BYTES : sizeof(void *);
}

/* HIP copies as many parameters and bytes as the kernel has, and can't be asked what those are. */
static void print_size_assertion(FILE *stream, const program_source *source)
{
    if (source->language != LANGUAGE_HIP)
        return;
    char sizes[8 * MAX_ARGS] = "";
    for (size_t i = 0; i < source->arg_count; i++)
        if (source->args[i].kind != ARG_SYMBOL && !source->args[i].continues)
            text_append(sizes, sizeof sizes, "%s%zu", sizes[0] ? ", " : "",
                        parameter_bytes(&source->args[i], source->arg_count - i));
    fprintf(stream,
            "template <int... N> struct kt_sizes { enum { value = 0 }; };\n"
            "template <> struct kt_sizes<%1$s> { enum { value = 1 }; };\n"
            "template <class... T> __device__ kt_sizes<sizeof(T)...> kt_sizes_of(void (*)(T...));\n"
            "static_assert(decltype(kt_sizes_of(&%2$s))::value, \"the manifest passes arguments of "
            "%1$s bytes, which are not the kernel's parameters\");\n",
            sizes, source->entry);
}

extern const char backends_modules_prelude_cu[];
static const dialect module_dialect = {backends_modules_prelude_cu, print_opening,
                                       .print_signature_macro = print_signature_macro,
                                       .print_ending = print_size_assertion};

void module_describe_compiler(const char *compiler, target *target)
{
    dialect_describe_compiler(&module_dialect, compiler, target);
}

ktune_status module_expand(const context *context, const program_source *source, blob *out_text)
{
    return dialect_expand(&module_dialect, &context->target, source, out_text);
}

static ktune_status report_log(const rtc *rtc, const target *target, void *program)
{
    size_t size = 0;
    blob log;
    rtc->GetProgramLogSize(program, &size);
    TRY(blob_allocate(size, &log));
    rtc->GetProgramLog(program, log.data);
    ktune_status status = compile_failure(target, log.data);
    blob_free(&log);
    return status;
}

static ktune_status run_compiler(const rtc *rtc, const target *target, const program_source *source,
                                 const char *const *first, void *program)
{
    const char *options[MAX_OPTIONS + 8];
    int count = 0;
    bool has_standard = false;
    while (*first)
        options[count++] = *first++;
    for (size_t i = 0; i < source->option_count; i++) {
        const char *option = options[count++] = source->options[i];
        has_standard |= strncmp(option + strspn(option, "-"), "std", 3) == 0;
    }
    if (!has_standard)
        options[count++] = "-std=c++17"; /* NVRTC 11 takes an older one */
    return rtc->CompileProgram(program, count, options) ? report_log(rtc, target, program)
                                                        : KTUNE_OK;
}

static ktune_status take_binary(const rtc *rtc, void *program, const char *entry, blob *out_binary)
{
    const char *mangled;
    size_t size;
    if (rtc->GetLoweredName(program, entry, &mangled) || rtc->GetCodeSize(program, &size) ||
        size == 0)
        return fail(KTUNE_COMPILE_FAILED, "the compiler made no machine code for '%s'", entry);
    TRY(blob_allocate(size + 1 + strlen(mangled), out_binary));
    rtc->GetCode(program, out_binary->data);
    memcpy(out_binary->data + size + 1, mangled, strlen(mangled) + 1);
    return KTUNE_OK;
}

ktune_status module_compile(const rtc *rtc, const context *context, const program_source *source,
                            const char *const *options, blob *out_binary)
{
    const char *entry = source->language == LANGUAGE_PORTABLE ? PORTABLE_ENTRY : source->entry;
    blob code;
    TRY(module_expand(context, source, &code));
    void *program;
    int result = rtc->CreateProgram(&program, code.data, source->file, 0, NULL, NULL);
    blob_free(&code);
    if (result != 0)
        return fail(KTUNE_DRIVER_ERROR, "the compiler's CreateProgram failed with %d", result);
    rtc->AddNameExpression(program, entry);
    ktune_status status = run_compiler(rtc, &context->target, source, options, program);
    if (status == KTUNE_OK)
        status = take_binary(rtc, program, entry, out_binary);
    rtc->DestroyProgram(&program);
    return status;
}
