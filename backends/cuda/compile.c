#include "backends/cuda/compile.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/support/library.h"
#include "backends/support/numbers.h"

#define STATIC_SHARED_LIMIT (48 * KIB)

#define NVRTC_FUNCTIONS(X)                                                                       \
    X(nvrtcVersion, (int *major, int *minor))                                                    \
    X(nvrtcCreateProgram, (void **program, const char *text, const char *name, int header_count, \
                           const char *const *headers, const char *const *header_names))         \
    X(nvrtcDestroyProgram, (void **program))                                                     \
    X(nvrtcAddNameExpression, (void *program, const char *expression))                           \
    X(nvrtcCompileProgram, (void *program, int option_count, const char *const *options))        \
    X(nvrtcGetLoweredName, (void *program, const char *expression, const char **name))           \
    X(nvrtcGetProgramLogSize, (void *program, size_t *size))                                     \
    X(nvrtcGetProgramLog, (void *program, char *log))                                            \
    X(nvrtcGetCUBINSize, (void *program, size_t *size))                                          \
    X(nvrtcGetCUBIN, (void *program, char *cubin))

#define POINTER(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
static struct {
    NVRTC_FUNCTIONS(POINTER)
} nvrtc;

static ktune_status load_nvrtc(void)
{
#define SYMBOL(name, parameters) {#name, &nvrtc.name, false},
    static const library_symbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
    static const char *const files[] = {"libnvrtc.so",
                                        "libnvrtc.so.13",
                                        "libnvrtc.so.12",
                                        "libnvrtc.so.11.2",
                                        "/usr/local/cuda/lib64/libnvrtc.so",
                                        NULL};
    static library compiler = {files, symbols, COUNT_OF(symbols), false};
    return library_load(&compiler);
}

uint32_t cuda_array_dynamic_bytes(const program_source *source)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < source->array_count; i++)
        bytes += round_up(shared_array_bytes(&source->arrays[i]), 16);
    return bytes > STATIC_SHARED_LIMIT ? (uint32_t)bytes : 0;
}

static void print_arrays(FILE *stream, const program_source *source)
{
    bool dynamic = cuda_array_dynamic_bytes(source) > 0;
    if (dynamic)
        fputs("extern __shared__ f32x4 kt_shared[];\n", stream);
    uint64_t offset = 0;
    for (size_t i = 0; i < source->array_count; i++) {
        const program_array *array = &source->arrays[i];
        fputs(dynamic ? "auto *const " : "__shared__ ", stream);
        if (dynamic)
            fprintf(stream, "%s = (", array->name);
        dialect_print_type(stream, array->type, array->lanes);
        if (dynamic)
            fprintf(stream, " *)(kt_shared + %" PRIu64 ");\n", offset);
        else
            fprintf(stream, " %s[%" PRIu64 "];\n", array->name, array->count);
        offset += divide_up(shared_array_bytes(array), 16);
    }
}

static void print_opening(FILE *stream, const program_source *source)
{
    fputs("extern \"C\" __global__ void __launch_bounds__(WORKGROUP_X * WORKGROUP_Y * "
          "WORKGROUP_Z) " PORTABLE_ENTRY "(",
          stream);
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        fprintf(stream, "%s%s", i ? ", " : "", arg->writable ? "" : "const ");
        dialect_print_type(stream, arg->type, arg->lanes);
        fprintf(stream, " %s%s", arg->kind == ARG_BUFFER ? "*__restrict__ " : "", arg->name);
    }
    fputs(")\n{\nKT_SCRATCH(__shared__)\n", stream);
    print_arrays(stream, source);
}

extern const char backends_cuda_prelude_cu[];
static const dialect cuda_dialect = {backends_cuda_prelude_cu, print_opening};

ktune_status cuda_describe_compiler(target *target)
{
    TRY(load_nvrtc());
    int major = 0, minor = 0;
    nvrtc.nvrtcVersion(&major, &minor);
    char name[MAX_SHORT_NAME];
    SET_TEXT(name, "NVRTC %d.%d", major, minor);
    dialect_describe_compiler(&cuda_dialect, name, target);
    return KTUNE_OK;
}

static ktune_status report_log(const target *target, void *program)
{
    size_t size = 0;
    blob log;
    nvrtc.nvrtcGetProgramLogSize(program, &size);
    TRY(blob_allocate(size, &log));
    nvrtc.nvrtcGetProgramLog(program, log.data);
    ktune_status status = compile_failure(target, log.data);
    blob_free(&log);
    return status;
}

static ktune_status run_compiler(const target *target, const program_source *source, void *program)
{
    /* Hopper's own instructions need the 'a' form of its architecture. */
    char architecture[2 * MAX_SHORT_NAME], headers[PATH_MAX], library_headers[PATH_MAX];
    const char *toolkit = secure_getenv("CUDA_HOME");
    SET_TEXT(architecture, "-arch=%s%s", target->architecture,
             strcmp(target->architecture, "sm_90") == 0 ? "a" : "");
    SET_TEXT(headers, "-I%s/include", toolkit ? toolkit : "/usr/local/cuda");
    SET_TEXT(library_headers, "%s/cccl", headers);

    const char *options[MAX_OPTIONS + 3] = {architecture, headers, library_headers};
    for (size_t i = 0; i < source->option_count; i++)
        options[3 + i] = source->options[i];
    if (nvrtc.nvrtcCompileProgram(program, (int)source->option_count + 3, options) != 0)
        return report_log(target, program);
    return KTUNE_OK;
}

static ktune_status take_binary(void *program, const char *entry, blob *out_binary)
{
    const char *mangled;
    size_t size;
    if (nvrtc.nvrtcGetLoweredName(program, entry, &mangled) != 0 ||
        nvrtc.nvrtcGetCUBINSize(program, &size) != 0 || size == 0)
        return fail(KTUNE_COMPILE_FAILED, "NVRTC made no machine code for '%s'", entry);
    TRY(blob_allocate(size + 1 + strlen(mangled), out_binary));
    nvrtc.nvrtcGetCUBIN(program, out_binary->data);
    memcpy(out_binary->data + size + 1, mangled, strlen(mangled) + 1);
    return KTUNE_OK;
}

ktune_status cuda_compile(context *context, const program_source *source, blob *out_binary)
{
    const char *entry = source->language == LANGUAGE_PORTABLE ? PORTABLE_ENTRY : source->entry;
    blob code;
    TRY(load_nvrtc());
    TRY(dialect_expand(&cuda_dialect, &context->target, source, &code));
    void *program;
    int result = nvrtc.nvrtcCreateProgram(&program, code.data, source->file, 0, NULL, NULL);
    blob_free(&code);
    if (result != 0)
        return fail(KTUNE_DRIVER_ERROR, "nvrtcCreateProgram failed with %d", result);
    nvrtc.nvrtcAddNameExpression(program, entry);
    ktune_status status = run_compiler(&context->target, source, program);
    if (status == KTUNE_OK)
        status = take_binary(program, entry, out_binary);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
