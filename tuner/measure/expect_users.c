/* A user's expected results: from their function, their default config or their manifest. */
#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "tuner/measure/expect.h"
#include "tuner/measure/functions.h"
#include "tuner/measure/tolerance.h"
#include "tuner/support/statistics.h"

static float scale_of(const operand *output, const void *results)
{
    enum { SAMPLES = 1024 };
    double sizes[SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < output->count && count < SAMPLES;
         i += (output->count / SAMPLES + 1) | 1) {
        double size = fabs(dtype_load(output->type, results, i));
        if (size > 0 && isfinite(size))
            sizes[count++] = size;
    }
    qsort(sizes, count, sizeof *sizes, ascending);
    return count ? (float)fmin(sizes[count * 9 / 10], 1e38) : 0;
}

/* Refuses an output that would check nothing. */
static ktune_status survey_output(fixture *fixture, size_t place, const void *results)
{
    const operand *output = &fixture->operands[place];
    const char *name = output->spec->declared.name;
    fixture_facts *facts = &fixture->facts;
    size_t untouched = 0, not_finite = 0, nans = 0;
    for (size_t i = 0; i < output->count; i++) {
        double result = dtype_load(output->type, results, i);
        bool is_untouched = element_is_untouched(output, results, i);
        untouched += is_untouched;
        not_finite += !is_untouched && !isfinite(result);
        nans += !is_untouched && isnan(result);
    }
    facts->untouched += untouched;
    facts->scales[place] = scale_of(output, results);
    if ((double)nans > facts->nan_share * (double)output->count) {
        facts->nan_share = (double)nans / (double)output->count;
        facts->nan_output = output->index;
    }

    if (untouched + not_finite < output->count || output->bytes < 4)
        return KTUNE_OK;
    if (not_finite > 0)
        return fail(KTUNE_INVALID,
                    "the inputs give %s in all of '%s', so nothing can be checked; " HOW_TO_FILL,
                    nans ? "NaN" : "infinity", name);
    return fail(KTUNE_INVALID,
                "the reference leaves no number in '%s'; if it reads that buffer, give it the "
                "access 'inout' or a 'fill'",
                name);
}

bool kernel_needs_reference(const kernel *kernel)
{
    const arg_spec *const *args = kernel->variants[0].args;
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (args[i]->declared.writable && is_compared(kernel, args[i]) &&
            !fill_is_given(&args[i]->expected))
            return true;
    return false;
}

static ktune_status compute(fixture *fixture, host_copy *copy)
{
    fixture_facts *facts = &fixture->facts;
    TRY(host_copy_make(fixture, COPY_INITIAL, copy));
    double started = seconds_now();
    if (kernel_needs_reference(fixture->kernel))
        TRY(host_copy_run_reference(fixture, STEP_REFERENCE, copy, &facts->is_exact));
    facts->reference_seconds = seconds_now() - started;

    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (fill_is_given(&operand->spec->expected))
            TRY(operand_contents(operand, &operand->spec->expected, fixture->sizes.slots,
                                 copy->arrays[i].handle));
        if (operand_is_output(operand) && is_compared(fixture->kernel, operand->spec))
            TRY(survey_output(fixture, i, copy->arrays[i].handle));
    }
    host_copy_sort(fixture, copy);
    if (fixture->kernel->judge)
        TRY(function_prepare(fixture, fixture->kernel->judge, &(call){0}));
    TRY(host_copy_expect(fixture, copy));
    return tolerance_create(fixture, copy);
}

ktune_status expect_users(fixture *fixture)
{
    host_copy copy;
    ktune_status status = compute(fixture, &copy);
    host_copy_free(fixture, &copy);
    return status;
}
