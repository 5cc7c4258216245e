/* quantize_rows on the cpu backend. A job is a row. */
#include "backends/support/numbers.h"
#include "generated/quantize_rows_args.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/team.h"
#include "kernels/quantize_rows/cpu/row.h"

SIMD_TABLE(row_quantizer, row_quantizers);

host_function quantize_rows_on_host;

static void quantize_row(const void *data, size_t row)
{
    const launch_arg *args = data;
    const row_quantizer *loops = row_quantizers[args[QUANTIZE_ROWS_ISA].u32][0];
    ktune_dtype type = args[QUANTIZE_ROWS_DTYPE].u32;
    size_t k = args[QUANTIZE_ROWS_K].u32;
    const char *x = host_pointer(args[QUANTIZE_ROWS_X].buffer);
    int8_t *codes = host_pointer(args[QUANTIZE_ROWS_CODES].buffer);
    float *scales = host_pointer(args[QUANTIZE_ROWS_SCALES].buffer);
    scales[row] = k ? loops->quantize(type, x + row * k * size_of(type), k, codes + row * k) : 0;
}

void quantize_rows_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    size_t m = args[QUANTIZE_ROWS_M].u32, elements = m * args[QUANTIZE_ROWS_K].u32;
    team_run_jobs(call, min_u64(m, divide_up(elements, args[QUANTIZE_ROWS_GRAIN].u32)),
                  quantize_row, args, m);
}
