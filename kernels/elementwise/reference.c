/* Elementwise arithmetic in f64. A part is a run of consecutive elements. */
#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/common/epilogue/reference.h"
#include "kernels/elementwise/axes.h"

enum { PART = 4096 };

static size_t count_elements(const launch_arg *args)
{
    size_t count = 1;
    for (size_t axis = 0; axis < ALL_AXES; axis++)
        count *= axis_size(args, axis);
    return count;
}

static size_t count_parts(const reference_job *job)
{
    return divide_up(count_elements(job->args), PART);
}

static double operate(uint32_t operation, double a, double b)
{
    switch (operation) {
    case ELEMENTWISE_ADD:
        return a + b;
    case ELEMENTWISE_SUB:
        return a - b;
    case ELEMENTWISE_MUL:
        return a * b;
    case ELEMENTWISE_DIV:
        return a / b;
    case ELEMENTWISE_RELU:
        return fmax(a, 0);
    case ELEMENTWISE_GELU:
        return activated(KTUNE_ACTIVATION_GELU, a);
    default:
        return activated(KTUNE_ACTIVATION_SILU, a) * b;
    }
}

/* Goes no further than the end of a row, and returns how far that was. OpenCL and Vulkan allow a
 * quotient 2.5 units in its last place. A smooth activation may be off by 16 roundings of its
 * input, and the rest are rounded once. */
static size_t compute_run(const reference_job *job, size_t first, size_t count)
{
    const launch_arg *args = job->args;
    uint32_t operation = args[ELEMENTWISE_OPERATION].u32;
    size_t along = axis_size(args, 0) > 1 ? 0 : 1, length = axis_size(args, along);
    size_t offsets[ELEMENTWISE_OPERANDS] = {0}, steps[ELEMENTWISE_OPERANDS];
    count = min_u64(count, length - first % length);
    for (size_t i = 0; i < ELEMENTWISE_OPERANDS; i++) {
        for (size_t axis = 0, rest = first; axis < ALL_AXES; rest /= axis_size(args, axis++))
            offsets[i] += rest % axis_size(args, axis) * axis_stride(args, axis, i);
        steps[i] = axis_stride(args, along, i);
    }

    double a[PART], b[PART];
    job->read(job, ELEMENTWISE_A, offsets[0], steps[0], count, a);
    if (!is_unary(operation))
        job->read(job, ELEMENTWISE_B, offsets[1], steps[1], count, b);
    double slack = operation != ELEMENTWISE_DIV ? 0 : job->dtype == KTUNE_F64 ? 0x4p-53 : 0x4p-24;
    for (size_t i = 0; i < count; i++) {
        double other = is_unary(operation) ? 1 : b[i], result = operate(operation, a[i], other);
        double bound =
            operation > ELEMENTWISE_RELU ? 0x10p-24 * fabs(a[i] * other) : slack * fabs(result);
        job->expect(job, ELEMENTWISE_C, offsets[2] + i * steps[2], result, bound);
    }
    return count;
}

static void compute_part(const reference_job *job, size_t part)
{
    size_t end = min_u64((part + 1) * PART, count_elements(job->args));
    for (size_t i = part * PART; i < end;)
        i += compute_run(job, i, end - i);
}

const host_reference elementwise_reference = {count_parts, compute_part};
