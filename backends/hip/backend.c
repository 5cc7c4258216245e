/* The hip backend: its devices and its compiler. Any pointer from hipMalloc is a valid buffer. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "backends/hip/driver.h"
#include "backends/modules/backend.h"

typedef struct hip_context {
    module_context base;
    /* The target's is that of the device's first backend, which may not know it. */
    char architecture[MAX_SHORT_NAME];
} hip_context;

/* Code for the bare architecture runs under any setting of the features that follow it. */
static ktune_status read_architecture(int device, char out_name[MAX_SHORT_NAME])
{
    hip_properties properties;
    TRY(HIP(hipGetDevicePropertiesR0600, &properties, device));
    snprintf(out_name, MAX_SHORT_NAME, "%.*s", (int)strcspn(properties.architecture, ":"),
             properties.architecture);
    return KTUNE_OK;
}

static bool begins(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* As fragments.kc reaches them: by MFMA in waves of 64 lanes, and by WMMA in waves of 32. */
static bool has_matrix_units(const target *target)
{
    const char *name = target->architecture;
    return target->limits[LIMIT_SUBGROUP_SIZE] == 64
               ? begins(name, "gfx90a") || begins(name, "gfx94")
               : begins(name, "gfx11") || begins(name, "gfx120");
}

static ktune_status describe(int ordinal, target *target)
{
    int version = 0, major = 0, minor = 0;
    char compiler[MAX_NAME];
    TRY(module_describe(&hip.shared, ordinal, target));
    TRY(read_architecture(ordinal, target->architecture));
    /* It is 16 hexadecimal digits, or the same short text for all cards that have none. */
    if (memchr(target->uuid, 0, UUID_SIZE))
        memset(target->uuid, 0, UUID_SIZE);
    target_grant_matrices(target, has_matrix_units(target));
    hip.shared.cuDriverGetVersion(&version);
    hip.rtc.Version(&major, &minor);
    SET_TEXT(target->driver, "HIP %d.%d.%d", version / 10000000, version / 100000 % 100,
             version % 100000);
    SET_TEXT(compiler, "hiprtc %d.%d for %s", major, minor, target->architecture);
    module_describe_compiler(compiler, target);
    return KTUNE_OK;
}

static ktune_status enumerate(target_list *targets)
{
    TRY(hip_load_driver());
    return module_enumerate(&hip.shared, describe, targets);
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    (void)options;
    hip_context *context = (hip_context *)base;
    context->base.driver = &hip.shared;
    context->base.device = (int)base->target.ordinal;
    TRY(hip_load_driver());
    return read_architecture(context->base.device, context->architecture);
}

static void close_context(context *context)
{
    (void)context;
}

static ktune_status wrap(queue *base, void *stream)
{
    int owner = ((module_context *)base->context)->device;
    if (stream)
        TRY(HIP(hipStreamGetDevice, stream, &owner));
    if (owner != ((module_context *)base->context)->device)
        return fail(KTUNE_INVALID, "the stream belongs to HIP's device %d, which is another",
                    owner);
    ((module_queue *)base)->stream = stream;
    return KTUNE_OK;
}

static ktune_status compile(context *context, const program_source *source, blob *out_binary)
{
    char architecture[2 * MAX_SHORT_NAME], headers[PATH_MAX];
    const char *toolkit = secure_getenv("ROCM_PATH");
    SET_TEXT(architecture, "--offload-arch=%s", ((hip_context *)context)->architecture);
    SET_TEXT(headers, "-I%s/include", toolkit ? toolkit : "/opt/rocm");
    return module_compile(&hip.rtc, context, source, (const char *[]){architecture, headers, NULL},
                          out_binary);
}

static bool can_record(const queue *queue)
{
    (void)queue;
    return true;
}

const backend hip_backend = {
    .name = "hip",
    .loader = HIP_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_HIP),
    .is_opt_in = true,
    .context_size = sizeof(hip_context),
    .enumerate = enumerate,
    .wrap = wrap,
    .open = open_context,
    .close = close_context,
    .expand = module_expand,
    .compile = compile,
    .can_record = can_record,
    MODULE_BACKEND,
};
