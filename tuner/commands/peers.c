#include "tuner/commands/peers.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "tuner/support/words.h"

static const stand_in *find_stand_in(candidate *sizes, const char *peer)
{
    const kernel *kernel = sizes->kernel;
    for (size_t i = 0; i < kernel->stand_in_count; i++)
        if (strcmp(kernel->stand_ins[i].peer, peer) == 0 &&
            candidate_number(sizes, kernel->stand_ins[i].condition, 1) != 0)
            return &kernel->stand_ins[i];
    return NULL;
}

static ktune_status take_stand_in(const task *task, const char *peer, rival *rival)
{
    candidate sizes;
    candidate_init(&sizes, task->kernel, task->kernel->variants, task->target, &rival->shape);
    const stand_in *other = find_stand_in(&sizes, peer);
    if (!other)
        return KTUNE_OK;
    rival->kernel = kernel_find(built_in_kernels, other->kernel, other->dtype);
    if (!rival->kernel)
        return fail(KTUNE_INVALID, "there is no kernel '%s' to stand in", other->kernel);
    rival->shape = shape_unset();
    for (const define_spec *size = other->sizes; size < other->sizes + other->size_count; size++)
        TRY(shape_set(rival->kernel, &rival->shape, size->name, strlen(size->name),
                      (int64_t)candidate_number(&sizes, size->value, -1)));
    return shape_complete(rival->kernel, &rival->shape);
}

static void enter(rival *rival, const variant *variant)
{
    rival->entrant =
        (entrant){(size_t)(variant - rival->kernel->variants), variant_default(variant)};
}

static ktune_status find_library(const task_list *task_list, const task *task, const char *peer,
                                 const target **out_target, rival *rival)
{
    TRY(take_stand_in(task, peer, rival));
    const variant *library = variant_find(rival->kernel, peer);
    if (!library || !variant_vendor(library))
        return fail(KTUNE_INVALID, "%s has no kernel to set beside %s in %s", peer,
                    task->kernel->name, dtypes[task->kernel->dtype].name);
    enter(rival, library);
    if (device_find_target(task_list->machine, task_list->device, variant_vendor(library)->backend,
                           out_target) != KTUNE_OK)
        return fail(KTUNE_NOT_FOUND, "%s cannot run: %s", peer, ktune_last_error());
    return KTUNE_OK;
}

ktune_status peer_find(const task_list *task_list, const task *task, const char *peer,
                       const target **out_target, rival *out_rival)
{
    candidate chosen;
    *out_target = task->target;
    *out_rival = (rival){task->kernel, task->shape.shape};
    if (is_listed(peer, LIBRARIES))
        return find_library(task_list, task, peer, out_target, out_rival);
    if (strcmp(peer, "copy") == 0) {
        /* The first backend is the device's own. */
        *out_target = &task_list->device->targets[0];
        out_rival->kernel = NULL;
        /* For the workers. glibc writes past the caches from a size that it derives from the whole
         * processor's, which in a virtual machine can halve the speed of a copy. */
        if (!task->target->is_gpu)
            setenv("GLIBC_TUNABLES", "glibc.cpu.x86_non_temporal_threshold=0x800000", 0);
    } else if (strcmp(peer, "untuned") == 0) {
        TRY(candidate_default(&chosen, task->kernel, task->target, &task->shape.shape, NULL,
                              &out_rival->entrant));
    } else if (strcmp(peer, "oracle") != 0) {
        return fail(KTUNE_INVALID, "there is no peer '%s'; there are " PEERS, peer);
    }
    return KTUNE_OK;
}
