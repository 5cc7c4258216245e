/* A sweep that multiplies bytes, for codes of 2 or 4 bits by an X of int8 or f16.
 *
 * Nothing of X is rounded. An f16 is written in three digits, in a unit that it shares with its
 * neighbours. That holds it exactly, unless it is thousands of times smaller than one of them or
 * is not finite. What those few have left over is listed, and multiplied in f32 one by one. */
#include <math.h>
#include <string.h>

#include "kernels/qgemm/cpu/loops.h"

enum { MAX_SPAN_DEPTH = 1024 };

/* Each piece of each row of X has a list, which ends with a value of 0. */
typedef struct leftover {
    uint32_t depth; /* within the piece */
    float value;
} leftover;

typedef struct digit_work {
    problem problem;
    const qgemm_loops *loops;
    digit_form form;
    char *x;
    size_t x_step;
    leftover *leftovers;
    size_t piece_depth, leftovers_step;
    /* A row's last span may reach into the next. Those rows for which it would pass W's end are
     * read from a copy. */
    const uint8_t *last_rows, *last_rows_copy;
} digit_work;

static char *span_at(const digit_work *work, size_t row, size_t depth)
{
    return work->x + row * work->x_step + depth / work->form.span_depth * work->form.span_bytes;
}

static leftover *leftovers_of(const digit_work *work, size_t row, const piece *piece)
{
    return work->leftovers + row * work->leftovers_step + piece->first +
           piece->first / work->piece_depth;
}

/* ---- X's digits ---- */

/* The least power of two in which the peak fits three signed digits, whose most is 0x7F7F7F. */
static float unit_for(float peak)
{
    float padded = peak * (1 + 0x1p-7F) + 0x1p-24F, power;
    uint32_t bits;
    memcpy(&bits, &padded, sizeof bits);
    bits &= 0x7F800000;
    memcpy(&power, &bits, sizeof power);
    return power * 0x1p-22F;
}

/* Counts one lane's elements in its unit, and leaves in x what remains of them. They lie in runs,
 * one in each load. */
static float count_in_units(float *x, int32_t *out_counts, size_t run, size_t load_depth,
                            size_t span_depth)
{
    float peak = 0;
    for (size_t first = 0; first < span_depth; first += load_depth) {
        for (size_t p = first; p < first + run; p++) {
            float size = isfinite(x[p]) ? fabsf(x[p]) : 0;
            peak = size > peak ? size : peak;
        }
    }
    float unit = unit_for(peak), inverse = 1 / unit;
    for (size_t first = 0; first < span_depth; first += load_depth) {
        for (size_t p = first; p < first + run; p++) {
            out_counts[p] = isfinite(x[p]) ? (int32_t)(x[p] * inverse) : 0;
            x[p] -= (float)out_counts[p] * unit;
        }
    }
    return unit;
}

/* Adding 128 to each signed digit gives the bytes of an ordinary number. */
static void write_digits(const digit_work *work, const int32_t *counts, char *span)
{
    const digit_form *form = &work->form;
    size_t bytes = work->loops->vector_bytes, planes = 8 / work->problem.w.slot_bits;
    int32_t *offsets = (int32_t *)(span + bytes);
    uint8_t *to = (uint8_t *)span + 2 * bytes;
    uint32_t sums[MOST_LANES] = {0};
    for (size_t load = 0; load < form->span_loads; load++, counts += planes * bytes) {
        for (size_t plane = 0; plane < planes; plane++, to += form->digits * bytes) {
            for (size_t byte = 0; byte < bytes; byte++) {
                uint32_t count = counts[byte * planes + plane];
                uint32_t digits = (count + 0x808080) ^ 0x808080;
                for (size_t digit = 0; digit < form->digits; digit++)
                    to[digit * bytes + byte] = digits >> 8 * digit;
                sums[byte / 4] += count;
            }
        }
    }
    for (size_t lane = 0; lane < bytes / 4; lane++)
        offsets[lane] = (int32_t)(sums[lane] * form->bias);
}

static void prepare(const void *data, const piece *piece)
{
    const digit_work *work = data;
    size_t span_depth = work->form.span_depth, load_depth = span_depth / work->form.span_loads;
    size_t lanes = work->loops->vector_bytes / 4, run = load_depth / lanes;
    bool is_f16 = work->form.digits > 1;
    leftover *listed = is_f16 ? leftovers_of(work, piece->x_row, piece) : NULL;
    int32_t counts[MAX_SPAN_DEPTH] = {0};
    for (size_t first = 0; first < piece->depth; first += span_depth) {
        float x[MAX_SPAN_DEPTH];
        size_t depth = min_u64(span_depth, piece->depth - first);
        char *span = span_at(work, piece->x_row, piece->first + first);
        widen_x(&work->problem, piece->x_row, piece->first + first, depth, x);
        memset(x + depth, 0, (span_depth - depth) * sizeof *x);
        if (is_f16) {
            for (size_t lane = 0; lane < lanes; lane++)
                ((float *)span)[lane] = count_in_units(x + lane * run, counts + lane * run, run,
                                                       load_depth, span_depth);
            for (size_t p = 0; p < depth; p++)
                if (x[p] != 0)
                    *listed++ = (leftover){first + p, x[p]};
        } else {
            for (size_t p = 0; p < span_depth; p++)
                counts[p] = (int32_t)x[p];
        }
        write_digits(work, counts, span);
    }
    if (is_f16)
        *listed = (leftover){0};
}

/* ---- The products ---- */

static void add_leftovers(const weights *w, const strip *strip, const leftover *list,
                          float *restrict sums)
{
    for (; list->value != 0; list++) {
        size_t bit = list->depth * w->slot_bits, block = list->depth >> strip->block_shift;
        for (size_t row = 0; row < strip->rows; row++)
            sums[row] +=
                value_at(w, strip->codes[row], bit) * strip->scales[row][block] * list->value;
    }
}

static void add(const void *data, const piece *piece)
{
    const digit_work *work = data;
    strip w;
    find_strip(&work->problem, piece, &w);
    for (size_t row = 0; row < PATCH_W_ROWS; row++)
        if (w.codes[row] >= work->last_rows)
            w.codes[row] = work->last_rows_copy + (w.codes[row] - work->last_rows);
    work->loops->add_digits(&w, &work->form, span_at(work, piece->x_row, piece->first),
                            work->x_step, piece);
    for (size_t i = 0; i < piece->x_rows && work->form.digits > 1; i++)
        add_leftovers(&work->problem.w, &w, leftovers_of(work, piece->x_row + i, piece),
                      piece->sums[i]);
}

static digit_form form_of(const problem *problem, size_t vector_bytes, size_t span_loads)
{
    const weights *w = &problem->w;
    size_t digits = problem->x_type == KTUNE_I8 ? 1 : F16_DIGITS, planes = 8 / w->slot_bits;
    digit_form form = {.digits = digits,
                       .span_loads = span_loads,
                       .span_depth = span_loads * planes * vector_bytes,
                       .span_bytes = (2 + span_loads * planes * digits) * vector_bytes,
                       .bias = w->type == KTUNE_E2M1 ? 12 : 1 << (w->slot_bits - 1),
                       .level = w->type == KTUNE_E2M1 ? 0.5F : 1};
    for (size_t code = 0; code < sizeof form.levels; code++)
        form.levels[code] = (uint8_t)(w->values[code] / form.level + (float)form.bias);
    return form;
}

static void copy_last_rows(digit_work *work, uint8_t *room)
{
    const problem *problem = &work->problem;
    size_t row_bytes = row_bytes_of(&problem->w);
    size_t span_bytes = work->form.span_loads * work->loops->vector_bytes;
    size_t overhang = round_up(row_bytes, span_bytes) - row_bytes;
    size_t rows = min_u64(divide_up(overhang, row_bytes), problem->n);
    work->last_rows = problem->w.codes + (problem->n - rows) * row_bytes;
    work->last_rows_copy = room;
    memcpy(room, work->last_rows, rows * row_bytes);
    memset(room + rows * row_bytes, 0, overhang);
}

host_function qgemm_digits;

void qgemm_digits(const host_call *call)
{
    const launch_arg *args = call->args;
    digit_work work = {.problem = read_problem(call),
                       .x = align_to_line(host_pointer(args[QGEMM_DIGITS].buffer)),
                       .leftovers = host_pointer(args[QGEMM_LEFTOVERS].buffer),
                       .piece_depth = args[QGEMM_PIECE_DEPTH].u32};
    size_t k = work.problem.k;
    work.loops = qgemm_loops_for(work.problem.isa);
    work.form = form_of(&work.problem, work.loops->vector_bytes, args[QGEMM_SPAN_LOADS].u32);
    work.x_step = divide_up(k, work.form.span_depth) * work.form.span_bytes;
    work.leftovers_step = k + divide_up(k, work.piece_depth);
    copy_last_rows(&work, host_pointer(args[QGEMM_LAST_ROWS].buffer));
    sweep_weights(call, &work.problem, &(sweep_method){prepare, add}, &work);
}
