/* The cuda backend: its devices and contexts. Unless it is given a context, it works in the
 * device's primary one, so pointers from the CUDA runtime API are valid buffers. */
#include <stdio.h>
#include <string.h>

#include "backends/cuda/compile.h"
#include "backends/cuda/driver.h"
#include "backends/modules/backend.h"
#include "backends/modules/compile.h"

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76 };

/* The API tells only which CUDA release the driver supports; the module knows its own version. */
static void describe_driver(target *target)
{
    int version = cuda_driver_version();
    char module[MAX_SHORT_NAME] = "";
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (file) {
        if (fscanf(file, "%31s", module) != 1)
            module[0] = '\0';
        fclose(file);
    }
    SET_TEXT(target->driver, "%s CUDA %d.%d", module, version / 1000, version % 1000 / 10);
}

static ktune_status describe(int ordinal, target *target)
{
    TRY(module_describe(&cuda, ordinal, target));
    SET_TEXT(target->architecture, "sm_%u%u", module_attribute(&cuda, ordinal, ATTRIBUTE_MAJOR),
             module_attribute(&cuda, ordinal, ATTRIBUTE_MINOR));
    describe_driver(target);
    return cuda_describe_compiler(target);
}

static ktune_status enumerate(target_list *targets)
{
    TRY(cuda_load_driver());
    return module_enumerate(&cuda, describe, targets);
}

static ktune_status identify(const ktune_native *native, target *out_target)
{
    int device; /* a CUdevice is its ordinal */
    if (!native->context)
        return fail(KTUNE_INVALID, "cuda needs ktune_native.context");
    TRY(cuda_load_driver());
    TRY(CALL(&cuda, cuCtxPushCurrent, native->context));
    ktune_status status = CALL(&cuda, cuCtxGetDevice, &device);
    cuda.cuCtxPopCurrent(&(void *){NULL});
    TRY(status);
    return describe(device, out_target);
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    (void)options;
    ((module_context *)base)->driver = &cuda;
    ((module_context *)base)->primary = base->native.context;
    TRY(cuda_load_driver());
    return CALL(&cuda, cuDeviceGet, &((module_context *)base)->device, (int)base->target.ordinal);
}

static void close_context(context *base)
{
    const module_context *context = (module_context *)base;
    if (context->primary && !base->native.context)
        cuda.cuDevicePrimaryCtxRelease(context->device);
}

static ktune_status wrap(queue *base, void *stream)
{
    void *owner;
    TRY(CALL_IN(base->context, cuStreamGetCtx, stream, &owner));
    if (owner != ((module_context *)base->context)->primary)
        return fail(KTUNE_INVALID,
                    "the stream belongs to another context; give that one to ktune_open_native");
    ((module_queue *)base)->stream = stream;
    return KTUNE_OK;
}

/* Earlier drivers can't capture a launch that starts while the one before it is ending. */
static bool can_record(const queue *queue)
{
    (void)queue;
    return cuda_driver_version() >= 12030 && cuda.cuGraphInstantiateWithFlags;
}

const backend cuda_backend = {
    .name = "cuda",
    .loader = CUDA_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_CUDA),
    .context_size = sizeof(module_context),
    .enumerate = enumerate,
    .identify = identify,
    .wrap = wrap,
    .open = open_context,
    .close = close_context,
    .expand = module_expand,
    .translate = cuda_translate,
    .imagine = cuda_imagine,
    .compile = cuda_compile,
    .can_record = can_record,
    MODULE_BACKEND,
};
