/* Elementwise arithmetic in f64. A part is a run of consecutive elements. */
#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/elementwise/args.h"
#include "kernels/kernel.h"

enum { PART = 4096 };

static size_t count_elements(const launch_arg *args)
{
    return (size_t)args[ELEMENTWISE_OUTER].u32 * args[ELEMENTWISE_N].u32 *
           args[ELEMENTWISE_INNER].u32;
}

static size_t count_parts(const reference_job *job)
{
    return divide_up(count_elements(job->args), PART);
}

static size_t offset_in(const launch_arg *args, enum elementwise_arg buffer, const size_t *place)
{
    const launch_arg *strides =
        &args[ELEMENTWISE_STRIDES + (buffer - ELEMENTWISE_A) * ELEMENTWISE_AXES];
    return place[0] * strides[0].u32 + place[1] * strides[1].u32 + place[2] * strides[2].u32;
}

static double operate(elementwise_operation operation, double a, double b)
{
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUB:
        return a - b;
    case OPERATION_MUL:
        return a * b;
    case OPERATION_DIV:
        return a / b;
    default:
        return fmax(a, 0);
    }
}

/* OpenCL and Vulkan allow a quotient 2.5 units in its last place. The rest are rounded once. */
static void compute_part(const reference_job *job, size_t part)
{
    const launch_arg *args = job->args;
    elementwise_operation operation = args[ELEMENTWISE_OPERATION].u32;
    double slack = operation != OPERATION_DIV ? 0 : job->dtype == KTUNE_F64 ? 0x4p-53 : 0x4p-24;
    size_t n = args[ELEMENTWISE_N].u32, inner = args[ELEMENTWISE_INNER].u32;
    size_t end = min_u64((part + 1) * PART, count_elements(args));
    for (size_t i = part * PART; i < end; i++) {
        const size_t place[] = {i / inner / n, i / inner % n, i % inner};
        double a, b = 0;
        job->read(job, ELEMENTWISE_A, offset_in(args, ELEMENTWISE_A, place), 1, 1, &a);
        if (operation != OPERATION_RELU)
            job->read(job, ELEMENTWISE_B, offset_in(args, ELEMENTWISE_B, place), 1, 1, &b);
        double result = operate(operation, a, b);
        job->expect(job, ELEMENTWISE_C, offset_in(args, ELEMENTWISE_C, place), result,
                    slack * fabs(result));
    }
}

const host_reference elementwise_reference = {count_parts, compute_part};
