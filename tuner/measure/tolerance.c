#include "tuner/measure/tolerance.h"

#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "tuner/support/statistics.h"

/* The median size of the results that are not zero. An element that is small by cancellation has
 * an error in proportion to this, and a few huge ones do not move it. */
static double typical_size(const operand *operand, const void *expected)
{
    enum { SAMPLES = 4096 };
    double sizes[SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < operand->count && count < SAMPLES; i += (operand->count / SAMPLES) | 1) {
        double size = fabs(dtype_load(operand->type, expected, i));
        if (size > 0 && isfinite(size))
            sizes[count++] = size;
    }
    return count ? median(sizes, count) : 0;
}

static ktune_status stated(const expr *tolerance, value *slots, double *out_number)
{
    value result = integer_value(0);
    if (tolerance)
        TRY(expr_evaluate(tolerance, slots, &result));
    *out_number = value_number(result);
    return KTUNE_OK;
}

ktune_status tolerance_bounds(const kernel *kernel, const operand *operand, value *slots,
                              double depth, const void *expected, float *out_bounds)
{
    ktune_dtype type = operand->type;
    double absolute, relative;
    TRY(stated(kernel->absolute_tolerance, slots, &absolute));
    TRY(stated(kernel->relative_tolerance, slots, &relative));
    if (!kernel->absolute_tolerance && !kernel->relative_tolerance && dtype_is_float(type)) {
        /* A few roundings to the output's type, and a sum in f32 or better, whose roundings add up
         * as the root of their number. Results too few to have a typical size get more room. */
        double summing = (type == KTUNE_F64 ? 0x1p-53 : 0x1p-24) * (operand->count < 8 ? 32 : 4);
        relative = 4 * ldexp(1, -(int)dtypes[type].mantissa_bits) + summing * sqrt(depth);
        absolute = relative * typical_size(operand, expected);
    }

    size_t size = dtypes[type].size, usable = 0;
    const uint32_t poison[2] = {POISON, POISON};
    for (size_t i = 0; i < operand->count; i++) {
        double result = dtype_load(type, expected, i);
        bool untouched = !operand->is_read && !memcmp((const char *)expected + i * size,
                                                      (const char *)poison + i * size % 4, size);
        /* A narrow integer may equal the poison by chance. */
        out_bounds[i] = untouched && (size >= 4 || dtype_is_float(type)) ? -1
                        : isfinite(result) ? (float)fmin(absolute + relative * fabs(result), 3e38)
                                           : 0;
        usable += !untouched && isfinite(result);
    }
    if (usable == 0 && operand->bytes >= 4)
        return fail(KTUNE_INVALID,
                    "the reference leaves no number in '%s'; if it reads that buffer, give it the "
                    "access 'inout' or a 'fill'",
                    operand->spec->declared.name);
    return KTUNE_OK;
}
