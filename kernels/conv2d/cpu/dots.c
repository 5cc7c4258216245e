/* Implicit GEMM in bf16 on a dot_unit, a group at a time. The filters are a dense matrix. With
 * channels last, the windows are gathered as the rows of the sums. Otherwise they are packed as its
 * columns, and each image is one product of a batch. Either way, Y needs no transposing. */
#include <string.h>

#include "kernels/common/cpu/dots/dense.h"
#include "kernels/conv2d/cpu/problem.h"
#include "kernels/conv2d/cpu/window_panels.h"

enum { BF16_BYTES = 2, IN_WORD = 2 };

SIMD_TABLE(window_packer_pointer, window_packers);

typedef struct conv_operands {
    dense_operands filters;
    conv_problem problem;
    window_packer *packer;
    size_t group;
} conv_operands;

/* ---- Channels last ---- */

/* A term of a window: its tap's row and column, and its channel. */
typedef struct term_place {
    size_t u, v, channel;
} term_place;

/* `top` and `left` wrap around below 0. Taps that lie side by side in X are copied as one. */
static void copy_window(const conv_geometry *sizes, const char *image, size_t top, size_t left,
                        term_place at, size_t terms, char *to)
{
    const conv_axis *down = &sizes->down, *across = &sizes->across;
    size_t pitch = sizes->groups * sizes->channels;
    bool taps_touch = sizes->groups == 1 && across->dilation == 1;
    for (size_t count; terms > 0; terms -= count, to += count * BF16_BYTES) {
        size_t y = top + at.u * down->dilation, x = left + at.v * across->dilation;
        bool is_inside = y < down->in && x < across->in;
        size_t taps = is_inside && taps_touch ? min_u64(across->taps - at.v, across->in - x) : 1;
        count = min_u64(taps * sizes->channels - at.channel, terms);
        if (is_inside)
            memcpy(to, image + ((y * across->in + x) * pitch + at.channel) * BF16_BYTES,
                   count * BF16_BYTES);
        else
            memset(to, 0, count * BF16_BYTES);
        at = at.v + taps < across->taps ? (term_place){at.u, at.v + taps} : (term_place){at.u + 1};
    }
}

static void gather_windows(const void *data, dot_range pixels, const strip_room *room,
                           dot_strip *strip)
{
    const conv_operands *operands = data;
    const conv_geometry *sizes = &operands->problem.sizes;
    const conv_axis *down = &sizes->down, *across = &sizes->across;
    size_t first = IN_WORD * pixels.word, tap = first / sizes->channels;
    size_t terms = min_u64(IN_WORD * pixels.words, conv_terms(sizes) - first);
    term_place start = {tap / across->taps, tap % across->taps, first % sizes->channels};
    size_t line = pixels.first / across->out;
    size_t image = line / down->out, p = line % down->out, q = pixels.first % across->out;
    for (size_t row = 0; row < pixels.count; row++) {
        char *to = room->memory + row * room->row_bytes;
        size_t corner = conv_x_index(sizes, image, operands->group * sizes->channels, 0);
        copy_window(sizes, operands->problem.x + corner * BF16_BYTES, p * down->stride - down->pad,
                    q * across->stride - across->pad, start, terms, to);
        if (terms < IN_WORD * pixels.words)
            memset(to + terms * BF16_BYTES, 0, pixels.words * WORD_BYTES - terms * BF16_BYTES);
        q = q + 1 < across->out ? q + 1 : 0;
        p = q > 0 ? p : p + 1 < down->out ? p + 1 : 0;
        image += p + q == 0;
    }
    strip->rows = room->memory;
    strip->row_bytes = room->row_bytes;
}

static void pose_channels_last(conv_operands *operands, matrix filters, dot_product *dots)
{
    const conv_problem *problem = &operands->problem;
    operands->filters.columns = filters;
    dots->batch = 1;
    dots->rows = problem->sizes.images * problem->y.row_step;
    dots->columns = filters.rows;
    dots->c.row_step = problem->weights.rows;
    dots->c.bias = problem->bias;
    dots->c.bias_type = problem->type;
    dots->c = output_at(dots->c, 0, operands->group * filters.rows);
    dots->find_rows = gather_windows;
    dots->pack = dense_pack;
}

/* ---- Row-major tensors ---- */

static void pack_windows(const void *data, dot_range pixels, char *panels, size_t panel_bytes)
{
    const conv_operands *operands = data;
    const conv_geometry *sizes = &operands->problem.sizes;
    size_t first = conv_x_index(sizes, pixels.item, operands->group * sizes->channels, 0);
    operands->packer(sizes, operands->problem.x + first * BF16_BYTES, pixels, panels, panel_bytes);
}

static void find_filters(const void *data, dot_range filters, const strip_room *room,
                         dot_strip *strip)
{
    const conv_operands *operands = data;
    const conv_problem *problem = &operands->problem;
    dense_find_rows(data, filters, room, strip);
    if (problem->bias && filters.word == 0) {
        conv_spread_bias(problem, strip->sums,
                         operands->group * problem->sizes.filters + filters.first, filters.count,
                         strip->sums_step);
        strip->accumulate = true;
    }
}

static void pose_row_major(conv_operands *operands, matrix filters, dot_product *dots)
{
    const conv_problem *problem = &operands->problem;
    operands->filters.rows = filters;
    dots->batch = problem->sizes.images;
    dots->rows = filters.rows;
    dots->columns = problem->y.row_step;
    dots->c = output_at(dots->c, operands->group * filters.rows, 0);
    dots->c_stride = problem->weights.rows * problem->y.row_step;
    dots->find_rows = find_filters;
    dots->pack = pack_windows;
}

host_function conv2d_dots;

void conv2d_dots(const host_call *call)
{
    const launch_arg *args = call->args;
    conv_operands operands = {.problem = conv_problem_of(args),
                              .packer = *window_packers[args[CONV2D_ISA].u32][0]};
    const conv_problem *problem = &operands.problem;
    const conv_geometry *sizes = &problem->sizes;
    operands.filters.method =
        (dense_method){dot_unit_for(args[CONV2D_ISA].u32, args[CONV2D_AMX].u32),
                       .copies = args[CONV2D_COPIES_ROWS].u32, .prefetches = true};
    size_t words = divide_up(conv_terms(sizes), IN_WORD);
    for (; operands.group < sizes->groups; operands.group++) {
        dot_product dots = {.unit = operands.filters.method.unit,
                            .kernels = problem->kernels,
                            .format = TWO_BF16,
                            .words = round_up(words, STEP_WORDS),
                            .padding = -words % STEP_WORDS,
                            .planes = 1,
                            .c = problem->y,
                            .operands = &operands,
                            .columns_run_along_k = true};
        matrix filters = rows_of(problem->weights, operands.group * sizes->filters, sizes->filters);
        (sizes->channels_last ? pose_channels_last : pose_row_major)(&operands, filters, &dots);
        multiply_dots(call, &dots, DOT_BLOCKING(CONV2D, args));
    }
}
