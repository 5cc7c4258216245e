#include "tuner/measure/host_copy.h"
#include "kernels/engine/defaults.h"

#include <fenv.h>

ktune_status host_copy_make(const fixture *fixture, copied what, host_copy *out_copy)
{
    *out_copy = (host_copy){0};
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (what != COPY_INITIAL && !operand_is_output(operand))
            continue;
        ktune_buffer whole = what == COPY_EXPECTED  ? operand->expected
                             : what == COPY_RESULTS ? operand->work
                                                    : operand->initial;
        TRY(buffer_allocate(fixture->rig->host->queue->context, operand->bytes,
                            &out_copy->arrays[i]));
        TRY(queue_read(fixture->rig->queue, out_copy->arrays[i].handle,
                       fixture_data(fixture, whole), operand->bytes));
    }
    return KTUNE_OK;
}

void host_copy_free(const fixture *fixture, host_copy *copy)
{
    for (size_t i = 0; i < fixture->count; i++)
        buffer_release(fixture->rig->host->queue->context, &copy->arrays[i]);
}

ktune_status host_copy_expect(const fixture *fixture, const host_copy *copy)
{
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (operand_is_output(operand))
            TRY(queue_write(fixture->rig->queue, fixture_data(fixture, operand->expected),
                            copy->arrays[i].handle, operand->bytes));
    }
    return KTUNE_OK;
}

static ktune_status prepare_default(fixture *fixture, call *out_call)
{
    const setting *setting = &fixture->setting;
    rig *rig = fixture->rig;
    candidate chosen;
    TRY(setting->has_basis ? candidate_enter(&chosen, fixture->kernel, rig_target(rig),
                                             &setting->shape, &setting->basis, fixture->alignments)
                           : candidate_default(&chosen, fixture->kernel, rig_target(rig),
                                               &setting->shape, fixture->alignments, NULL));
    return call_prepare(&chosen, &rig->programs, out_call);
}

static ktune_status launch_default(fixture *fixture, worker_step step, host_copy *copy)
{
    queue *queue = fixture->rig->queue;
    call call;
    progress_begin(fixture->rig->progress, step);
    TRY(prepare_default(fixture, &call));
    TRY(fixture_reset(fixture, call.workspace_bytes));
    for (size_t i = 0; i < fixture->count; i++)
        TRY(queue_write(queue, fixture->buffers[i], copy->arrays[i].handle,
                        fixture->operands[i].bytes));
    TRY(fixture_attach(fixture, &call));
    progress_begin(fixture->rig->progress, step);
    TRY(fixture_launch(fixture, &call));
    for (size_t i = 0; i < fixture->count; i++)
        if (operand_is_output(&fixture->operands[i]))
            TRY(queue_read(queue, copy->arrays[i].handle, fixture->buffers[i],
                           fixture->operands[i].bytes));
    return KTUNE_OK;
}

/* The buffers may hold a result that is being judged, and that a second launch might not repeat. */
static ktune_status launch_default_aside(fixture *fixture, worker_step step, host_copy *copy,
                                         blob *saved)
{
    queue *queue = fixture->rig->queue;
    size_t workspace_bytes = fixture->workspace.bytes;
    for (size_t i = 0; i < fixture->count; i++) {
        TRY(blob_allocate(fixture_whole_bytes(fixture, &fixture->operands[i]), &saved[i]));
        TRY(queue_read(queue, saved[i].data, fixture->operands[i].work, saved[i].size));
    }
    ktune_status status = launch_default(fixture, step, copy);
    if (status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR)
        return status;
    TRY(fixture_reset(fixture, workspace_bytes));
    for (size_t i = 0; i < fixture->count; i++)
        TRY(queue_write(queue, fixture->operands[i].work, saved[i].data, saved[i].size));
    return status;
}

ktune_status host_copy_run_default(fixture *fixture, worker_step step, host_copy *copy)
{
    blob saved[MAX_ARGS] = {0};
    ktune_status status = fixture->tolerance ? launch_default_aside(fixture, step, copy, saved)
                                             : launch_default(fixture, step, copy);
    for (size_t i = 0; i < fixture->count; i++)
        blob_free(&saved[i]);
    return status;
}

static ktune_status run_function(fixture *fixture, host_copy *copy, bool *out_is_exact)
{
    rig *host = fixture->rig->host;
    candidate reference;
    call call;
    candidate_init(&reference, fixture->kernel, fixture->kernel->reference, rig_target(host),
                   &fixture->setting.shape);
    ktune_status status = call_prepare(&reference, &host->probes, &call);
    if (status != KTUNE_OK)
        return fail(status == KTUNE_COMPILE_FAILED ? KTUNE_INVALID : status,
                    "the reference does not build:\n%s", ktune_last_error());
    feclearexcept(FE_INEXACT);
    TRY(call_launch(&call, host->queue, copy->arrays, (ktune_buffer){0}));
    *out_is_exact = !fetestexcept(FE_INEXACT);
    return KTUNE_OK;
}

ktune_status host_copy_run_reference(fixture *fixture, worker_step step, host_copy *copy,
                                     bool *out_is_exact)
{
    *out_is_exact = false;
    progress_begin(fixture->rig->progress, step);
    if (fixture->kernel->reference)
        return run_function(fixture, copy, out_is_exact);
    ktune_status status =
        host_copy_run_default(fixture, step == STEP_REFERENCE ? STEP_DEFAULT : step, copy);
    progress_begin(fixture->rig->progress, step);
    return status == KTUNE_OK
               ? status
               : fail(status == KTUNE_UNSUPPORTED ? status : KTUNE_DRIVER_ERROR,
                      "the default config, which is the reference, fails: %s", ktune_last_error());
}
