#include "tuner/measure/functions.h"

#include <fenv.h>

#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "tuner/measure/python.h"

ktune_status function_prepare(const fixture *fixture, const variant *function, call *out_call)
{
    rig *host = fixture->rig->host;
    candidate candidate;
    candidate_init(&candidate, fixture->kernel, function, rig_target(host),
                   &fixture->setting.shape);
    if (file_is_python(function->launches->file))
        return call_evaluate(&candidate, out_call);
    ktune_status status = call_prepare(&candidate, &host->probes, out_call);
    if (status == KTUNE_OK)
        return status;
    return fail(status == KTUNE_COMPILE_FAILED ? KTUNE_INVALID : status,
                "the %s%s does not build:\n%s", function->name,
                function == fixture->kernel->inputs ? " function" : "", ktune_last_error());
}

/* A bit for each argument that the function is there to write. */
static uint64_t results_of(const kernel *kernel, const variant *function)
{
    uint64_t results = 0;
    for (size_t i = 0; i < function->arg_count; i++)
        if (function == kernel->judge    ? i + 1 == function->arg_count
            : function == kernel->inputs ? function->args[i]->fill.is_by_function
                                         : function->args[i]->declared.writable)
            results |= UINT64_C(1) << i;
    return results;
}

ktune_status function_run(const fixture *fixture, const call *call, const host_copy *copy,
                          bool *out_is_exact)
{
    if (file_is_python(call->variant->launches->file))
        return python_call(call, copy->arrays, results_of(fixture->kernel, call->variant),
                           out_is_exact);
    feclearexcept(FE_INEXACT);
    TRY(call_launch(call, fixture->rig->host->queue, copy->arrays, (ktune_buffer){0}));
    *out_is_exact = !fetestexcept(FE_INEXACT);
    return KTUNE_OK;
}

static ktune_status fill_copy(fixture *fixture, host_copy *copy)
{
    call call;
    data_set data = fixture->setting.data;
    TRY(host_copy_make(fixture, COPY_INITIAL, copy));
    TRY(function_prepare(fixture, fixture->kernel->inputs, &call));
    call.args[call.variant->arg_count - 1].u32 = data.kind + (DATA_WIDE + 1) * data.round;
    TRY(function_run(fixture, &call, copy, &(bool){false}));
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        ktune_buffer places[] = {operand->initial, operand->expected};
        for (size_t p = 0;
             operand->spec->fill.is_by_function && p < COUNT_OF(places) && places[p].handle; p++)
            TRY(queue_write(fixture->rig->queue, fixture_data(fixture, places[p]),
                            copy->arrays[i].handle, operand->bytes));
    }
    return KTUNE_OK;
}

ktune_status function_fill_inputs(fixture *fixture)
{
    host_copy copy;
    ktune_status status = fill_copy(fixture, &copy);
    host_copy_free(fixture, &copy);
    return status;
}

static ktune_status judge_copy(fixture *fixture, const call *judged, host_copy *copy,
                               fault *out_fault)
{
    call call;
    char complaint[COMPLAINT_BYTES + 1] = "";
    TRY(host_copy_make(fixture, COPY_ALL_RESULTS, copy));
    TRY(function_prepare(fixture, fixture->kernel->judge, &call));
    for (size_t i = 0, own = 0; i < fixture->kernel->arg_count; i++) {
        arg_kind kind = judged->variant->args[i]->declared.kind;
        if (kind == ARG_SCALAR)
            call.args[own] = judged->args[i];
        own += kind != ARG_LOCAL;
    }
    copy->arrays[fixture->count] = (ktune_buffer){complaint, 0};
    ktune_status status = function_run(fixture, &call, copy, &(bool){false});
    copy->arrays[fixture->count] = (ktune_buffer){0};
    if (status == KTUNE_OK && complaint[0]) {
        *out_fault = (fault){FAULT_JUDGED, .index = (int64_t)hash_text(0, complaint)};
        set_error("the judge says: %s%s", complaint, data_set_phrase(fixture->setting.data));
    }
    return status;
}

ktune_status function_judge(fixture *fixture, const call *judged, fault *out_fault)
{
    host_copy copy;
    ktune_status status = judge_copy(fixture, judged, &copy, out_fault);
    host_copy_free(fixture, &copy);
    return status;
}
