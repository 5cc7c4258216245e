/* Attention on the cpu backend. A job is a block of rows; or with few rows, a slice of their keys.
 */
#include <math.h>

#include "kernels/attention/cpu/loops.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/team.h"

SIMD_TABLE(attention_loops, attention_built);

#define ARG(name) ((size_t)args[ATTENTION_##name].u32)

typedef struct problem {
    const launch_arg *args;
    const attention_loops *loops;
    size_t group, rows, pairs; /* a pair is an item and one of its heads of K */
    float *partial;
    team team;
} problem;

typedef struct member {
    const problem *problem;
    float *room;
} member;

static query_row find_row(const problem *problem, size_t pair, size_t row)
{
    const launch_arg *args = problem->args;
    ktune_dtype type = args[ATTENTION_DTYPE].u32;
    size_t item = pair / ARG(KV_HEADS), token = row / problem->group, seen = ARG(KV);
    size_t head = pair % ARG(KV_HEADS) * problem->group + row % problem->group;
    if (args[ATTENTION_LENGTHS].bytes) {
        int32_t given = ((const int32_t *)host_pointer(args[ATTENTION_LENGTHS].buffer))[item];
        seen = given < 0 ? 0 : min_u64((size_t)given, seen);
    }
#define AT(buffer, name)                         \
    optional_at(&args[ATTENTION_##buffer], type, \
                item *ARG(name##_BATCH) + head * ARG(name##_HEAD) + token * ARG(name##_ROW))
    return (query_row){AT(QUERIES, Q), AT(MASK, MASK), AT(Y, Y),
                       ARG(CAUSAL) == ATTENTION_CAUSAL_END
                           ? max_u64(seen + token + 1, ARG(Q)) - ARG(Q)
                       : ARG(CAUSAL) == ATTENTION_CAUSAL_START ? min_u64(seen, token + 1)
                                                               : seen};
}

static void pose(const member *member, size_t pair, size_t first_row, size_t rows, job *out_job)
{
    const launch_arg *args = member->problem->args;
    ktune_dtype type = args[ATTENTION_DTYPE].u32;
    size_t item = pair / ARG(KV_HEADS), head = pair % ARG(KV_HEADS);
    out_job->kernels = micro_kernels_for(args[ATTENTION_ISA].u32, type);
    out_job->keys =
        row_major(element_at(&args[ATTENTION_KEYS], type, item * ARG(K_BATCH) + head * ARG(K_HEAD)),
                  type, ARG(KV), ARG(D), ARG(K_ROW));
    out_job->values = row_major(
        element_at(&args[ATTENTION_VALUES], type, item * ARG(V_BATCH) + head * ARG(V_HEAD)), type,
        ARG(KV), ARG(DV), ARG(V_ROW));
    out_job->scale = args[ATTENTION_SCALE].f32;
    out_job->block_keys = ARG(BLOCK_KEYS);
    out_job->room = member->room;
    out_job->row_count = rows;
    out_job->begin = out_job->end = 0;
    for (size_t i = 0; i < rows; i++) {
        out_job->rows[i] = find_row(member->problem, pair, first_row + i);
        out_job->end = out_job->rows[i].seen;
    }
}

static void attend_block(const void *data, size_t index)
{
    const problem *problem = ((const member *)data)->problem;
    size_t height = problem->loops->block_rows, blocks = divide_up(problem->rows, height);
    size_t first = (blocks - 1 - index % blocks) * height;
    job job;
    pose(data, index / blocks, first, min_u64(height, problem->rows - first), &job);
    problem->loops->attend_wide(&job);
}

static void attend_slice(const void *data, size_t index)
{
    const problem *problem = ((const member *)data)->problem;
    const launch_arg *args = problem->args;
    size_t pair = index / ARG(SLICES), slice = index % ARG(SLICES), width = ARG(DV) + 2;
    job job;
    pose(data, pair, 0, problem->rows, &job);
    job.begin = job.end * slice / ARG(SLICES);
    job.end = job.end * (slice + 1) / ARG(SLICES);
    problem->loops->attend_thin(
        &job, problem->partial + (pair * problem->rows * ARG(SLICES) + slice) * width,
        ARG(SLICES) * width);
}

static void join_slices(const void *data, size_t index)
{
    const member *member = data;
    const problem *problem = member->problem;
    const launch_arg *args = problem->args;
    size_t dv = ARG(DV), slices = ARG(SLICES);
    const float *partial = problem->partial + index * slices * (dv + 2);
    float top = -INFINITY, total = 0, *sums = member->room;
    for (size_t i = 0; i < slices; i++)
        top = fmaxf(top, partial[i * (dv + 2) + dv]);
    for (size_t i = 0; i < slices; i++, partial += dv + 2) {
        float factor = expf(partial[dv] - top);
        total += factor * partial[dv + 1];
        for (size_t j = 0; j < dv; j++)
            sums[j] = factor * partial[j] + (i ? sums[j] : 0);
    }
    output y = {find_row(problem, index / problem->rows, index % problem->rows).y,
                .type = args[ATTENTION_DTYPE].u32, .alpha = total == 0 ? 0 : 1 / total};
    matrix row = row_major(sums, KTUNE_F32, 1, dv, 0);
    micro_kernels_for(args[ATTENTION_ISA].u32, y.type)->finish(&y, &row);
}

static void take_part(void *data, size_t rank)
{
    problem *problem = data;
    const launch_arg *args = problem->args;
    member own = {problem, (float *)align_to_line(host_pointer(args[ATTENTION_ROOMS].buffer)) +
                               rank * ARG(ROOM)};
    team_member place = {&problem->team, rank};
    if (!ARG(IS_THIN)) {
        team_share(&place, attend_block, &own,
                   problem->pairs * divide_up(problem->rows, problem->loops->block_rows));
        return;
    }
    team_share(&place, attend_slice, &own, problem->pairs * ARG(SLICES));
    team_wait(&place);
    team_share(&place, join_slices, &own, problem->pairs * problem->rows);
}

host_function attention_on_host;

void attention_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    problem problem; /* an initializer would clear the counters of the largest team */
    problem.args = args;
    problem.loops = attention_built[ARG(ISA)][0];
    problem.group = ARG(HEADS) / ARG(KV_HEADS);
    problem.rows = ARG(Q) * problem.group;
    problem.pairs = problem.rows ? ARG(BATCH) * ARG(KV_HEADS) : 0;
    problem.partial = host_pointer(args[ATTENTION_PARTIAL].buffer);
    team_run(&problem.team, call, ARG(THREADS), take_part, &problem);
}
