/* A cast of one run at a time, through reals. The compiler vectorizes these loops.
 *
 * f32 holds every element of 16 bits or less. A wider one passes through f32 only on its way to
 * a float that is no wider, and else through f64. */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/cast/runs.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/vector.h"

#define INTEGERS(X)                             \
    X(KTUNE_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(KTUNE_U8, uint8_t, 0, UINT8_MAX)          \
    X(KTUNE_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(KTUNE_U16, uint16_t, 0, UINT16_MAX)       \
    X(KTUNE_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(KTUNE_U32, uint32_t, 0, UINT32_MAX)

/* A run's elements at one end of the cast. */
typedef struct elements {
    ktune_dtype type;
    void *data;
    size_t step, count;
} elements;

#define FOR_RUN(dtype, run, statement)                                                        \
    case dtype:                                                                               \
        for (size_t i = 0, at = 0; (run).step == 1 && i < (run).count; i++, at++)             \
            (statement);                                                                      \
        for (size_t i = 0, at = 0; (run).step != 1 && i < (run).count; i++, at += (run).step) \
            (statement);                                                                      \
        return;
#define WIDEN(dtype, type, ...) \
    FOR_RUN(dtype, from, out_numbers[i] = (real)((const type *)from.data)[at])
#define WIDEN_TO_ODD(dtype, type) \
    FOR_RUN(dtype, from, out_numbers[i] = rounded_to_odd(((const type *)from.data)[at]))
#define ROUND(dtype, type) FOR_RUN(dtype, to, ((type *)to.data)[at] = (type)numbers[i])
#define CUT(dtype, type, least, most) \
    FOR_RUN(dtype, to,                \
            ((type *)to.data)[at] =   \
                (type)(numbers[i] >= (real)(most) ? (most) : (type)above(numbers[i], least)))

static INLINE real above(real number, real least)
{
    return isnan(number) ? 0 : number < least ? least : number;
}

/* Rounding this again, to a half, gives what rounding the number itself would. */
static INLINE float rounded_to_odd(double number)
{
    union {
        float value;
        uint32_t bits;
    } near = {(float)number};
    near.bits = (near.bits - (fabs(near.value) > fabs(number))) | (near.value != number);
    return near.value;
}

static INLINE void read_run(const micro_kernels *kernels, elements from, bool is_for_halves,
                            real *restrict out_numbers)
{
    switch (REAL_BITS == 32 && is_for_halves ? from.type : 0) {
        WIDEN_TO_ODD(KTUNE_F64, double)
        WIDEN_TO_ODD(KTUNE_I32, int32_t)
        WIDEN_TO_ODD(KTUNE_U32, uint32_t)
    default:
        break;
    }
    switch (from.type) {
        WIDEN(KTUNE_F64, double, )
        INTEGERS(WIDEN)
    default:
        copy_reals(kernels, out_numbers, 0,
                   (matrix){from.data, from.type, 1, from.count, 0, from.step});
    }
}

static INLINE void write_run(const micro_kernels *kernels, elements to,
                             const real *restrict numbers)
{
    switch (to.type) {
        ROUND(KTUNE_F32, float)
        ROUND(KTUNE_F64, double)
        INTEGERS(CUT)
    default:
        kernels->finish(&(output){to.data, .type = to.type, .row_step = to.step, .alpha = 1},
                        &(matrix){(const char *)numbers, REAL, to.count, 1, 1, 1});
    }
}

static TARGET void cast_runs(const launch_arg *args, size_t first, size_t end)
{
    const micro_kernels *kernels = micro_kernels_for(args[CAST_ISA].u32, REAL);
    elements from = {args[CAST_DTYPE].u32, .step = args[CAST_IN_COLUMN].u32},
             to = {args[CAST_TO].u32, .step = args[CAST_OUT_COLUMN].u32};
    _Alignas(LINE_BYTES) real numbers[RUN_LENGTH];
    for (size_t index = first; index < end; index++) {
        run run = find_run(args, index);
        from.data =
            host_pointer(buffer_at(args[CAST_SOURCE].buffer, run.from * dtypes[from.type].size));
        to.data = host_pointer(buffer_at(args[CAST_COPY].buffer, run.to * dtypes[to.type].size));
        from.count = to.count = run.count;
        read_run(kernels, from, to.type == KTUNE_F16 || to.type == KTUNE_BF16, numbers);
        write_run(kernels, to, numbers);
    }
}

span_function *const SIMD_NAME(cast_spans) = cast_runs;
