/* batchnorm on the cpu backend.
 *
 * In training, a first round of jobs finds moments. A job takes a slice of the batch, and as many
 * channels as fit the columns of add_row, or one whose planes it cuts into rows. Small images
 * share a row. Then each channel gets its factor, and a last round maps runs of elements. */
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/batchnorm/cpu/input.h"
#include "kernels/batchnorm/cpu/loops.h"
#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/team.h"

host_function batchnorm_streamed;

SIMD_TABLE(batchnorm_loops, batchnorm_built);

/* After so many rows, the columns are joined in f64, before the errors of f32 can grow. */
enum { ROWS_PER_JOIN = 64 };

typedef struct moments {
    double count, mean, squares;
} moments;

typedef struct problem {
    const launch_arg *args;
    const batchnorm_loops *loops;
    map_options options;
    ktune_dtype real;
    size_t n, c, plane;
    size_t slices, job_channels;
    moments *partial; /* [slices, c] */
    void *means, *factors, *biases;
    size_t period; /* those three have so many elements, laid out as Y; or for 0 one for each
                      channel */
    batchnorm_input x;
} problem;

/* ---- Moments ---- */

static void join(moments *old, moments more)
{
    if (more.count == 0)
        return;
    double share = more.count / (old->count + more.count), gap = more.mean - old->mean;
    old->squares += more.squares + gap * (gap * (old->count * share));
    old->mean += gap * share;
    old->count += more.count;
}

static double load_real(const problem *problem, const void *reals, size_t index)
{
    return dtype_load(problem->real, reals, index);
}

static void join_columns(const problem *problem, column_moments *columns, size_t count,
                         moments *channels)
{
    for (size_t i = 0; i < count; i++)
        join(&channels[i / problem->plane % problem->c],
             (moments){load_real(problem, columns->counts, i),
                       load_real(problem, columns->means, i),
                       load_real(problem, columns->squares, i)});
    *columns = (column_moments){0};
}

static void find_moments(const void *data, size_t job)
{
    const problem *problem = data;
    size_t slice = job % problem->slices, channel = job / problem->slices * problem->job_channels;
    size_t channels = min_u64(problem->job_channels, problem->c - channel);
    size_t each = channels * problem->plane, rows = 0,
           end = problem->n * (slice + 1) / problem->slices;
    size_t images =
        channels == problem->c ? max_u64(min_u64(MOMENT_COLUMNS / each, problem->n), 1) : 1;
    size_t width = min_u64(images * each, MOMENT_COLUMNS);
    moments *found = &problem->partial[slice * problem->c + channel];
    memset(found, 0, channels * sizeof *found);
    column_moments columns = {0};
    for (size_t image = problem->n * slice / problem->slices; image < end; image += images) {
        size_t first = (image * problem->c + channel) * problem->plane;
        size_t length = min_u64(images, end - image) * each;
        for (size_t done = 0; done < length; done += width) {
            float room[MOMENT_COLUMNS];
            size_t count = min_u64(width, length - done);
            const void *row = input_read_run(&problem->x, first + done, count, room);
            problem->loops->add_row(&columns, problem->x.type, row, count);
            if (++rows % ROWS_PER_JOIN == 0)
                join_columns(problem, &columns, width, found);
        }
    }
    join_columns(problem, &columns, width, found);
}

/* ---- Each channel's terms ---- */

static double given(const problem *problem, size_t buffer, size_t channel)
{
    return load_real(problem, host_pointer(problem->args[buffer].buffer), channel);
}

static void blend(const problem *problem, size_t to, size_t from, size_t channel, double fresh)
{
    double momentum = launch_factor(&problem->args[BATCHNORM_MOMENTUM], problem->real);
    dtype_store(problem->real, host_pointer(problem->args[to].buffer), channel,
                given(problem, from, channel) * momentum + fresh * (1 - momentum));
}

static void set_terms(const problem *problem, size_t channel, double mean, double variance)
{
    double epsilon = launch_factor(&problem->args[BATCHNORM_EPSILON], problem->real);
    dtype_store(problem->real, problem->means, channel, mean);
    dtype_store(problem->real, problem->factors, channel,
                given(problem, BATCHNORM_SCALE, channel) / sqrt(variance + epsilon));
}

static void train(const host_call *call, const problem *problem, size_t threads)
{
    team_run_jobs(call, threads, find_moments, problem,
                  divide_up(problem->c, problem->job_channels) * problem->slices);
    for (size_t channel = 0; channel < problem->c; channel++) {
        moments all = {0};
        for (size_t slice = 0; slice < problem->slices; slice++)
            join(&all, problem->partial[slice * problem->c + channel]);
        double variance = all.squares / all.count;
        set_terms(problem, channel, all.mean, variance);
        if (problem->args[BATCHNORM_RUNNING].u32) {
            blend(problem, BATCHNORM_RUNNING_MEAN, BATCHNORM_MEAN, channel, all.mean);
            blend(problem, BATCHNORM_RUNNING_VARIANCE, BATCHNORM_VARIANCE, channel, variance);
        }
    }
}

/* ---- The result ---- */

/* Where planes are shorter than a vector, their terms are written out for a few images. */
static void *spread(const problem *problem, const char *reals, size_t slot)
{
    size_t size = size_of(problem->real), image = max_u64(problem->c * problem->plane, 1);
    char *all = (char *)host_pointer(problem->args[BATCHNORM_SPREAD].buffer) +
                slot * problem->period * size;
    matrix channels = {reals, problem->real, problem->c, problem->plane, 1, 0};
    const micro_kernels *kernels =
        micro_kernels_for(problem->args[BATCHNORM_ISA].u32, problem->real);
    kernels->pick(all, problem->plane, &channels);
    copy_reals(kernels, all + image * size, image,
               row_major(all, problem->real, problem->period / image - 1, image, 0));
    return all;
}

static cursor by_channel(const problem *problem, void *reals, size_t index)
{
    size_t size = size_of(problem->real);
    cursor cursor =
        problem->period
            ? cursor_create(reals, size, (size_t[]){1, problem->n, problem->period},
                            (size_t[]){0, 0, 1})
            : cursor_create(reals, size, (size_t[]){problem->n, problem->c, problem->plane},
                            (size_t[]){0, 1, 0});
    cursor_seek(&cursor, index);
    return cursor;
}

static void normalize(const void *data, size_t job)
{
    const problem *problem = data;
    size_t first = job * MAP_JOB, size = size_of(problem->x.type);
    size_t end = min_u64(first + MAP_JOB, problem->n * problem->c * problem->plane);
    char *y = host_pointer(problem->args[BATCHNORM_Y].buffer);
    cursor inputs[INPUT_COUNT] = {[INPUT_MEAN] = by_channel(problem, problem->means, first),
                                  [INPUT_FACTOR] = by_channel(problem, problem->factors, first),
                                  [INPUT_BIAS] = by_channel(problem, problem->biases, first)};
    for (size_t count; first < end; first += count) {
        float room[MAP_BLOCK];
        count = min_u64(problem->x.is_packed ? MAP_BLOCK : MAP_JOB, end - first);
        inputs[INPUT_X] = cursor_create((void *)input_read_run(&problem->x, first, count, room),
                                        size, (size_t[]){1, 1, count}, (size_t[]){0, 0, 1});
        problem->loops->normalize(&problem->options, inputs, y + first * size, count);
    }
}

void batchnorm_streamed(const host_call *call)
{
    const launch_arg *args = call->args;
    bool is_wide = args[BATCHNORM_DTYPE].u32 == KTUNE_F64;
    problem problem = {.args = args,
                       .loops = batchnorm_built[args[BATCHNORM_ISA].u32][is_wide],
                       .real = is_wide ? KTUNE_F64 : KTUNE_F32,
                       .n = args[BATCHNORM_N].u32,
                       .c = args[BATCHNORM_C].u32,
                       .plane = (size_t)args[BATCHNORM_H].u32 * args[BATCHNORM_W].u32,
                       .slices = args[BATCHNORM_SLICES].u32,
                       .partial = host_pointer(args[BATCHNORM_PARTIAL].buffer),
                       .means = host_pointer(args[BATCHNORM_MEANS].buffer),
                       .factors = host_pointer(args[BATCHNORM_FACTORS].buffer),
                       .biases = host_pointer(args[BATCHNORM_BIAS].buffer),
                       .period = args[BATCHNORM_PERIOD].u32};
    size_t count = problem.n * problem.c * problem.plane, threads = args[BATCHNORM_THREADS].u32;
    if (count == 0)
        return;
    input_init(&problem.x, args, args[BATCHNORM_DTYPE].u32);
    problem.job_channels = max_u64(MOMENT_COLUMNS / problem.plane, 1);
    problem.options = MAP_OPTIONS(BATCHNORM, args, problem.x.type,
                                  problem.x.data == host_pointer(args[BATCHNORM_Y].buffer));
    if (args[BATCHNORM_TRAINING].u32)
        train(call, &problem, threads);
    else
        for (size_t channel = 0; channel < problem.c; channel++)
            set_terms(&problem, channel, given(&problem, BATCHNORM_MEAN, channel),
                      given(&problem, BATCHNORM_VARIANCE, channel));
    if (problem.period) {
        problem.means = spread(&problem, problem.means, 0);
        problem.factors = spread(&problem, problem.factors, 1);
        problem.biases = spread(&problem, problem.biases, 2);
    }
    team_run_jobs(call, threads, normalize, &problem, divide_up(count, MAP_JOB));
}
