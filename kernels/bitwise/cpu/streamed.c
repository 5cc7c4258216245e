/* bitwise on the cpu backend. A job is a stretch of bytes. */
#include "backends/support/numbers.h"
#include "generated/bitwise_args.h"
#include "kernels/bitwise/cpu/combine.h"
#include "kernels/common/cpu/bit_scale.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/team.h"

enum { STRETCH = 32768 };

SIMD_TABLE(bit_loops, bitwise_loops);

typedef struct bit_work {
    team team;
    const launch_arg *args;
    size_t bytes;
} bit_work;

static void combine_stretch(const void *data, size_t index)
{
    const bit_work *work = data;
    const launch_arg *args = work->args;
    size_t first = index * STRETCH;
    bitwise_loops[args[BITWISE_ISA].u32][0]->combine(
        args[BITWISE_OP].u32, host_pointer(buffer_at(args[BITWISE_A].buffer, first)),
        host_pointer(buffer_at(args[BITWISE_B].buffer, first)),
        host_pointer(buffer_at(args[BITWISE_C].buffer, first)),
        min_u64(STRETCH, work->bytes - first));
}

static void take_part(void *data, size_t rank)
{
    bit_work *work = data;
    team_share(&(team_member){&work->team, rank}, combine_stretch, work,
               divide_up(work->bytes, STRETCH));
}

host_function bitwise_streamed;

void bitwise_streamed(const host_call *call)
{
    const launch_arg *args = call->args;
    bit_work work;
    work.args = args;
    work.bytes = args[BITWISE_C].bytes;
    team_run(&work.team, call, work.bytes / STRETCH, take_part, &work);

    uint8_t *c = host_pointer(args[BITWISE_C].buffer);
    if (args[BITWISE_LAST_BITS].u32 > 0)
        c[args[BITWISE_FULL_BYTES].u32] &= (1U << args[BITWISE_LAST_BITS].u32) - 1;
    float mean = 0.5F * scale_in(&args[BITWISE_A_SCALE]) + 0.5F * scale_in(&args[BITWISE_B_SCALE]);
    memcpy(host_pointer(args[BITWISE_C_SCALE].buffer), &mean, sizeof mean);
}
