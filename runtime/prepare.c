/* Compiling ahead of time, on every core. */
#include <stdatomic.h>
#include <stdlib.h>

#include "backends/cpu/cores.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/objects.h"
#include "runtime/range.h"

/* Shapes to prepare for. */
typedef struct errand {
    ktune_device *device;
    size_t count;
    /* Only starts the compiles that no other thread has, unless it is to `finish`. */
    ktune_status (*prepare)(const struct errand *errand, size_t index, bool finish);
    const void *list;
    const catalog_kernel *kernel;
    _Atomic size_t next;
} errand;

static void *start_compiles(void *state)
{
    errand *errand = state;
    for (size_t index; (index = errand->next++) < errand->count;)
        errand->prepare(errand, index, false);
    return NULL;
}

/* The last pass reports failures, and compiles what takes the place of a config that failed. */
static ktune_status run_errand(errand *errand)
{
    if (context_is_orphaned(errand->device->context))
        return orphan_error(errand->device->context->backend);
    cores_run(errand->count, start_compiles, errand);
    for (size_t i = 0; i < errand->count; i++)
        TRY(errand->prepare(errand, i, true));
    return KTUNE_OK;
}

static ktune_status start_programs(void *programs, candidate *candidate)
{
    return call_start_compiling(candidate, programs);
}

static ktune_status finish_programs(void *programs, candidate *candidate)
{
    call call;
    return call_prepare(candidate, programs, &call);
}

static ktune_status prepare_shape(ktune_device *device, const catalog_kernel *kernel,
                                  const shape *shape, const uint8_t *alignments, bool finish)
{
    return selection_choose(&(question){kernel, &device->context->target, shape, alignments,
                                        finish ? finish_programs : start_programs,
                                        &device->programs},
                            &(choice){0});
}

/* ---- Whatever a table lists ---- */

/* Every config of the rule, at each tuned shape where it is legal, may need a binary of its own. */
static ktune_status prepare_entry(const errand *errand, size_t index, bool finish)
{
    const kt_section *section = errand->list;
    const catalog_kernel *owner = errand->kernel;
    size_t size_count = owner->kernel->size_count, configs = (size_t)section->config_count;
    const int64_t *entry = section->entries + index / configs * (size_count + 2);
    int config = (int)(index % configs);
    candidate candidate;
    shape shape;
    memcpy(shape.sizes, entry, size_count * sizeof *entry);
    if ((config >= section->rule.config_count && config != entry[size_count]) ||
        candidate_enter(&candidate, owner->kernel, &errand->device->context->target, &shape,
                        &owner->configs[section->first_config + config], NULL) != KTUNE_OK)
        return KTUNE_OK;
    ktune_status status =
        (finish ? finish_programs : start_programs)(&errand->device->programs, &candidate);
    return status == KTUNE_OVER_LIMIT ? KTUNE_OK : status;
}

/* With no tuned shape to go by, whatever a usual one gets. It may be none of the kernel's. */
static ktune_status prepare_usual(ktune_device *device, const catalog_kernel *owner)
{
    shape shape;
    ktune_status status = usual_shape(owner->kernel, 0, &shape)
                              ? prepare_shape(device, owner, &shape, NULL, true)
                              : KTUNE_OK;
    return status == KTUNE_INVALID || status == KTUNE_UNSUPPORTED || status == KTUNE_OVER_LIMIT
               ? KTUNE_OK
               : status;
}

ktune_status ktune_prepare(ktune_device *device, const char *kernel, ktune_dtype dtype)
{
    REQUIRE(device);
    REQUIRE(kernel);
    const catalog_kernel *owner;
    TRY(device_find_kernel(device, kernel, dtype, &owner));
    for (const kt_section *section = owner->sections;
         section < owner->sections + owner->section_count; section++)
        TRY(run_errand(&(errand){device,
                                 (size_t)section->entry_count * (size_t)section->config_count,
                                 prepare_entry, section, owner}));
    return prepare_usual(device, owner);
}

/* ---- A range of shapes ---- */

/* A shape that breaks the kernel's rules, or that nothing can run, needs no program. */
static ktune_status prepare_in_range(const errand *errand, size_t index, bool finish)
{
    const shape_range *range = errand->list;
    uint8_t alignments[MAX_ARGS];
    shape shape = range_shape(range, index);
    memset(alignments, range->alignment, sizeof alignments);
    if (shape_complete(errand->kernel->kernel, &shape) != KTUNE_OK)
        return KTUNE_OK;
    ktune_status status = prepare_shape(errand->device, errand->kernel, &shape, alignments, finish);
    return status == KTUNE_UNSUPPORTED || status == KTUNE_OVER_LIMIT ? KTUNE_OK : status;
}

ktune_status ktune_prepare_range(ktune_device *device, const char *kernel, ktune_dtype dtype,
                                 const char *sizes, size_t alignment)
{
    REQUIRE(device);
    REQUIRE(kernel);
    REQUIRE(sizes);
    const catalog_kernel *owner;
    request request = {kernel};
    shape_range range;
    TRY(device_find_kernel(device, kernel, dtype, &owner));
    TRY(request_align(&request, alignment));
    TRY(range_parse(owner->kernel, sizes, &range));
    range.alignment = request.alignments[0];
    return run_errand(&(errand){device, range.count, prepare_in_range, &range, owner});
}

/* ---- A recorded profile ---- */

static ktune_status prepare_recorded(const errand *errand, size_t index, bool finish)
{
    const recorded_call *call = (const recorded_call *)errand->list + index;
    return prepare_shape(errand->device, call->kernel, &call->shape, NULL, finish);
}

ktune_status ktune_prepare_profile(ktune_device *device, const char *path)
{
    REQUIRE(device);
    REQUIRE(path);
    recorded_call *calls;
    size_t count;
    ktune_status status = record_read(path, &device->catalog, &calls, &count);
    if (status == KTUNE_OK)
        status = run_errand(&(errand){device, count, prepare_recorded, calls});
    free(calls);
    return status;
}
