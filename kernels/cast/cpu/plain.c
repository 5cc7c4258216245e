/* A cast through f64, which holds every element exactly. A job is a run. */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/cast/runs.h"
#include "kernels/common/cpu/team.h"

#define INTEGERS(X)                             \
    X(KTUNE_I8, int8_t, INT8_MIN, INT8_MAX)     \
    X(KTUNE_U8, uint8_t, 0, UINT8_MAX)          \
    X(KTUNE_I16, int16_t, INT16_MIN, INT16_MAX) \
    X(KTUNE_U16, uint16_t, 0, UINT16_MAX)       \
    X(KTUNE_I32, int32_t, INT32_MIN, INT32_MAX) \
    X(KTUNE_U32, uint32_t, 0, UINT32_MAX)

/* The first loop is vectorized. */
#define FOR_RUN(dtype, statement)                       \
    case dtype:                                         \
        for (size_t i = 0; step == 1 && i < count; i++) \
            (statement);                                \
        for (size_t i = 0; step != 1 && i < count; i++) \
            (statement);                                \
        return;
#define WIDEN(dtype, type, ...) FOR_RUN(dtype, out_numbers[i] = ((const type *)from)[i * step])
#define ROUND(dtype, type) FOR_RUN(dtype, ((type *)to)[i * step] = (type)numbers[i])
#define CUT(dtype, type, least, most) \
    FOR_RUN(dtype, ((type *)to)[i * step] = (type)within(numbers[i], least, most))

static double within(double number, double least, double most)
{
    return isnan(number) ? 0 : number < least ? least : number > most ? most : number;
}

static void widen(ktune_dtype type, const void *from, size_t step, size_t count,
                  double *out_numbers)
{
    switch (type) {
        WIDEN(KTUNE_F32, float, )
        WIDEN(KTUNE_F64, double, )
        INTEGERS(WIDEN)
    default:
        for (size_t i = 0; i < count; i++)
            out_numbers[i] = dtype_load(type, from, i * step);
    }
}

static void narrow(ktune_dtype type, void *to, size_t step, size_t count, const double *numbers)
{
    switch (type) {
        ROUND(KTUNE_F32, float)
        ROUND(KTUNE_F64, double)
        INTEGERS(CUT)
    default:
        for (size_t i = 0; i < count; i++)
            dtype_store(type, to, i * step, numbers[i]);
    }
}

static void cast_run(const void *data, size_t index)
{
    const launch_arg *args = data;
    ktune_dtype from = args[CAST_DTYPE].u32, to = args[CAST_TO].u32;
    run run = find_run(args, index);
    double numbers[RUN_LENGTH];
    widen(from, host_pointer(buffer_at(args[CAST_SOURCE].buffer, run.from * dtypes[from].size)),
          args[CAST_IN_COLUMN].u32, run.count, numbers);
    narrow(to, host_pointer(buffer_at(args[CAST_COPY].buffer, run.to * dtypes[to].size)),
           args[CAST_OUT_COLUMN].u32, run.count, numbers);
}

host_function cast_plainly;

void cast_plainly(const host_call *call)
{
    team_run_jobs(call, call->args[CAST_THREADS].u32, cast_run, call->args, count_runs(call->args));
}
