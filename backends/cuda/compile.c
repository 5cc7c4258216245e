#include "backends/cuda/compile.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "backends/bundle.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/nvrtc.h"
#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/support/numbers.h"

#define STATIC_SHARED_LIMIT (48 * KIB)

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
    print_parameters(stream, source, "*__restrict__ ");
    fputs(")\n{\nKT_SCRATCH(__shared__)\n", stream);
    print_arrays(stream, source);
}

/* A built-in .cu kernel declares PARAMETERS, so its signature can't drift from its manifest. */
static void print_signature_macro(FILE *stream, const program_source *source)
{
    fputs("#define PARAMETERS ", stream);
    print_parameters(stream, source, "*");
    fputs("\n", stream);
}

extern const char backends_cuda_prelude_cu[];
static const dialect cuda_dialect = {backends_cuda_prelude_cu, print_opening,
                                     .print_signature_macro = print_signature_macro};

static int card_of(const target *target)
{
    return (int)strtol(target->architecture + strlen("sm_"), NULL, 10);
}

static ktune_status choose_compiler(const target *target, nvrtc_choice *out_choice)
{
    return nvrtc_choose(card_of(target), cuda_driver_version(), out_choice);
}

ktune_status cuda_describe_compiler(target *target)
{
    nvrtc_choice choice = {.version = INT_MAX, .architecture = card_of(target)};
    char name[MAX_NAME] = "a bundle";
    if (!bundle_covers("cuda", target)) {
        TRY(choose_compiler(target, &choice));
        SET_TEXT(name, "NVRTC %d.%d", choice.version / 1000, choice.version % 1000 / 10);
    }
    if (choice.makes_ptx)
        text_append(name, sizeof name, " to PTX for sm_%d", choice.architecture);
    dialect_describe_compiler(&cuda_dialect, name, target);
    target_grant_mma(target, choice.architecture);
    target_grant(target, FEATURE_SM80, choice.architecture >= 80);
    target_grant(target, FEATURE_SM90,
                 choice.architecture == 90 && !choice.makes_ptx && choice.version >= 12000);
    return KTUNE_OK;
}

static ktune_status report_log(const nvrtc *nvrtc, const target *target, void *program)
{
    size_t size = 0;
    blob log;
    nvrtc->nvrtcGetProgramLogSize(program, &size);
    TRY(blob_allocate(size, &log));
    nvrtc->nvrtcGetProgramLog(program, log.data);
    ktune_status status = compile_failure(target, log.data);
    blob_free(&log);
    return status;
}

static ktune_status run_compiler(const nvrtc_choice *choice, const target *target,
                                 const program_source *source, void *program)
{
    /* Hopper's own instructions need the 'a' form of its architecture. */
    char architecture[2 * MAX_SHORT_NAME], headers[PATH_MAX], library_headers[PATH_MAX];
    const char *toolkit = secure_getenv("CUDA_HOME");
    SET_TEXT(architecture, "-arch=%s_%d%s", choice->makes_ptx ? "compute" : "sm",
             choice->architecture, target_has(target, FEATURE_SM90) ? "a" : "");
    SET_TEXT(headers, "-I%s/include", toolkit ? toolkit : "/usr/local/cuda");
    SET_TEXT(library_headers, "%s/cccl", headers);
    const char *options[MAX_OPTIONS + 5] = {architecture, headers, library_headers};
    int count = 3;
    bool has_standard = false;
    for (size_t i = 0; i < source->option_count; i++) {
        const char *option = options[count++] = source->options[i];
        has_standard |= strncmp(option + strspn(option, "-"), "std", 3) == 0;
    }
    if (!has_standard)
        options[count++] = "-std=c++17"; /* version 11 takes an older one */
    if (choice->version >= 12090)
        options[count++] = "-no-cache"; /* ktune has its own */
    if (choice->nvrtc->nvrtcCompileProgram(program, count, options) != 0)
        return report_log(choice->nvrtc, target, program);
    return KTUNE_OK;
}

static ktune_status take_binary(const nvrtc_choice *choice, void *program, const char *entry,
                                blob *out_binary)
{
    const nvrtc *nvrtc = choice->nvrtc;
    const char *mangled;
    size_t size;
    if (nvrtc->nvrtcGetLoweredName(program, entry, &mangled) != 0 ||
        (choice->makes_ptx ? nvrtc->nvrtcGetPTXSize : nvrtc->nvrtcGetCUBINSize)(program, &size) !=
            0 ||
        size == 0)
        return fail(KTUNE_COMPILE_FAILED, "NVRTC made no machine code for '%s'", entry);
    TRY(blob_allocate(size + 1 + strlen(mangled), out_binary));
    (choice->makes_ptx ? nvrtc->nvrtcGetPTX : nvrtc->nvrtcGetCUBIN)(program, out_binary->data);
    memcpy(out_binary->data + size + 1, mangled, strlen(mangled) + 1);
    return KTUNE_OK;
}

ktune_status cuda_expand(const context *context, const program_source *source, blob *out_text)
{
    return dialect_expand(&cuda_dialect, &context->target, source, out_text);
}

ktune_status cuda_translate(const context *context, const program_source *source, blob *out_binary)
{
    const char *entry = source->language == LANGUAGE_PORTABLE ? PORTABLE_ENTRY : source->entry;
    nvrtc_choice choice;
    blob code;
    TRY(choose_compiler(&context->target, &choice));
    TRY(cuda_expand(context, source, &code));
    void *program;
    int result = choice.nvrtc->nvrtcCreateProgram(&program, code.data, source->file, 0, NULL, NULL);
    blob_free(&code);
    if (result != 0)
        return fail(KTUNE_DRIVER_ERROR, "nvrtcCreateProgram failed with %d", result);
    choice.nvrtc->nvrtcAddNameExpression(program, entry);
    ktune_status status = run_compiler(&choice, &context->target, source, program);
    if (status == KTUNE_OK)
        status = take_binary(&choice, program, entry, out_binary);
    choice.nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

ktune_status cuda_compile(context *context, const program_source *source, blob *out_binary)
{
    return bundle_translate(context, source, out_binary);
}

ktune_status cuda_imagine(context *context, const bundle_flavor *flavor)
{
    (void)flavor;
    return cuda_describe_compiler(&context->target);
}
