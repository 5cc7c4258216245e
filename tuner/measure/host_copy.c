#include "tuner/measure/host_copy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/defaults.h"
#include "tuner/measure/functions.h"

ktune_status host_copy_make(const fixture *fixture, copied what, host_copy *out_copy)
{
    *out_copy = (host_copy){0};
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (what > COPY_ALL_RESULTS && !operand_is_output(operand))
            continue;
        ktune_buffer whole = what == COPY_EXPECTED                              ? operand->expected
                             : what == COPY_RESULTS || what == COPY_ALL_RESULTS ? operand->work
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

/* NaNs come last. Bits settle what a double can't tell apart. */
static int by_value(const void *a, const void *b, void *of)
{
    ktune_dtype type = ((const operand *)of)->type;
    double x = dtype_load(type, a, 0), y = dtype_load(type, b, 0);
    int order = isnan(x) || isnan(y) ? !!isnan(x) - !!isnan(y) : (x > y) - (x < y);
    return order ? order : memcmp(a, b, dtypes[type].size);
}

static void sort_elements(const operand *output, void *elements)
{
    qsort_r(elements, output->count, dtypes[output->type].size, by_value, (void *)output);
}

void host_copy_sort(const fixture *fixture, const host_copy *copy)
{
    for (size_t i = 0; i < fixture->count; i++)
        if (fixture->operands[i].spec->check == CHECK_ANY_ORDER && fixture->operands[i].count > 0)
            sort_elements(&fixture->operands[i], copy->arrays[i].handle);
}

static ktune_status sort_in_place(const fixture *fixture, size_t place, blob elements)
{
    TRY(queue_read(fixture->rig->queue, elements.data, fixture->buffers[place], elements.size));
    sort_elements(&fixture->operands[place], elements.data);
    return queue_write(fixture->rig->queue, fixture->buffers[place], elements.data, elements.size);
}

ktune_status host_sort_results(const fixture *fixture)
{
    for (size_t i = 0; i < fixture->count; i++) {
        blob elements;
        if (fixture->operands[i].spec->check != CHECK_ANY_ORDER)
            continue;
        TRY(blob_allocate(fixture->operands[i].bytes, &elements));
        ktune_status status = sort_in_place(fixture, i, elements);
        blob_free(&elements);
        TRY(status);
    }
    return KTUNE_OK;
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

static ktune_status prepare_reference_kernel(fixture *fixture, call *out_call)
{
    const variant *reference = fixture->kernel->reference;
    candidate chosen;
    TRY(variant_check_target(reference, rig_target(fixture->rig)));
    candidate_init(&chosen, fixture->kernel, reference, rig_target(fixture->rig),
                   &fixture->setting.shape);
    TRY(candidate_check_rules(&chosen));
    return call_prepare(&chosen, &fixture->rig->programs, out_call);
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

typedef ktune_status preparation(fixture *fixture, call *out_call);

static ktune_status launch_on_copy(fixture *fixture, preparation *prepare, worker_step step,
                                   host_copy *copy)
{
    queue *queue = fixture->rig->queue;
    call call;
    progress_begin(fixture->rig->progress, step);
    TRY(prepare(fixture, &call));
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
static ktune_status launch_aside(fixture *fixture, preparation *prepare, worker_step step,
                                 host_copy *copy, blob *saved)
{
    queue *queue = fixture->rig->queue;
    size_t workspace_bytes = fixture->workspace.bytes;
    for (size_t i = 0; i < fixture->count; i++) {
        TRY(blob_allocate(fixture_whole_bytes(fixture, &fixture->operands[i]), &saved[i]));
        TRY(queue_read(queue, saved[i].data, fixture->operands[i].work, saved[i].size));
    }
    ktune_status status = launch_on_copy(fixture, prepare, step, copy);
    if (status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR)
        return status;
    TRY(fixture_reset(fixture, workspace_bytes));
    for (size_t i = 0; i < fixture->count; i++)
        TRY(queue_write(queue, fixture->operands[i].work, saved[i].data, saved[i].size));
    return status;
}

static ktune_status run_on_device(fixture *fixture, preparation *prepare, worker_step step,
                                  host_copy *copy)
{
    blob saved[MAX_ARGS] = {0};
    ktune_status status = fixture->tolerance ? launch_aside(fixture, prepare, step, copy, saved)
                                             : launch_on_copy(fixture, prepare, step, copy);
    for (size_t i = 0; i < fixture->count; i++)
        blob_free(&saved[i]);
    host_copy_sort(fixture, copy);
    return status;
}

ktune_status host_copy_run_default(fixture *fixture, worker_step step, host_copy *copy)
{
    return run_on_device(fixture, prepare_default, step, copy);
}

static ktune_status run_function(fixture *fixture, host_copy *copy, bool *out_is_exact)
{
    call call;
    TRY(function_prepare(fixture, fixture->kernel->reference, &call));
    TRY(function_run(fixture, &call, copy, out_is_exact));
    host_copy_sort(fixture, copy);
    return KTUNE_OK;
}

ktune_status host_copy_run_reference(fixture *fixture, worker_step step, host_copy *copy,
                                     bool *out_is_exact)
{
    *out_is_exact = false;
    progress_begin(fixture->rig->progress, step);
    if (has_reference_function(fixture->kernel))
        return run_function(fixture, copy, out_is_exact);
    if (fixture->kernel->reference) {
        ktune_status status = run_on_device(fixture, prepare_reference_kernel, step, copy);
        return status == KTUNE_OK || status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR
                   ? status
                   : fail(KTUNE_INVALID, "the reference fails: %s", ktune_last_error());
    }
    ktune_status status =
        host_copy_run_default(fixture, step == STEP_REFERENCE ? STEP_DEFAULT : step, copy);
    progress_begin(fixture->rig->progress, step);
    return status == KTUNE_OK
               ? status
               : fail(status == KTUNE_UNSUPPORTED ? status : KTUNE_DRIVER_ERROR,
                      "the default config, which is the reference, fails: %s", ktune_last_error());
}
