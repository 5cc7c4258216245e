/* A job is shaped to read long runs of memory. Where lines are contiguous, it transposes one panel.
 * Otherwise it copies a strip: a few steps of k, across several panels. Memory sets the pace, so
 * the 16-byte vectors that every processor has are enough. */
#include "kernels/gemm/cpu/pack.h"

#include "kernels/gemm/cpu/micro_kernels.h"

#include <string.h>

enum { QUAD = 4, STRIP_DEPTH = 16, STRIP_LINES = 256, TRANSPOSE_AHEAD = 4 * LINE_FLOATS };

typedef float quad __attribute__((vector_size(QUAD * sizeof(float))));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef int quad_indices __attribute__((vector_size(QUAD * sizeof(int))));
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad_indices){__VA_ARGS__})
#endif

static quad load_quad(const float *from)
{
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

static void store_quad(float *to, quad value)
{
    memcpy(to, &value, sizeof value);
}

static inline void transpose_quads(float *to, size_t to_step, const float *from, size_t from_step)
{
    quad row0 = load_quad(from);
    quad row1 = load_quad(from + from_step);
    quad row2 = load_quad(from + 2 * from_step);
    quad row3 = load_quad(from + 3 * from_step);
    quad low01 = SHUFFLE(row0, row1, 0, 4, 1, 5);
    quad low23 = SHUFFLE(row2, row3, 0, 4, 1, 5);
    quad high01 = SHUFFLE(row0, row1, 2, 6, 3, 7);
    quad high23 = SHUFFLE(row2, row3, 2, 6, 3, 7);
    store_quad(to, SHUFFLE(low01, low23, 0, 1, 4, 5));
    store_quad(to + to_step, SHUFFLE(low01, low23, 2, 3, 6, 7));
    store_quad(to + 2 * to_step, SHUFFLE(high01, high23, 0, 1, 4, 5));
    store_quad(to + 3 * to_step, SHUFFLE(high01, high23, 2, 3, 6, 7));
}

/* Takes a whole cache line from each of four lines before it moves on, since rows that are a power
 * of two apart evict each other. The last four may overlap those before them. */
static void transpose_cache_lines(float *to, size_t width, const float *from, size_t step,
                                  size_t lines, size_t ahead)
{
    for (size_t next = 0; next < lines; next += QUAD) {
        size_t line = smaller(next, lines - QUAD);
        for (size_t i = line; i < line + QUAD; i++)
            __builtin_prefetch(from + i * step + ahead, 0, 2);
        for (size_t p = 0; p < LINE_FLOATS; p += QUAD)
            transpose_quads(to + p * width + line, width, from + line * step + p, step);
    }
}

static void transpose_panel(const packing *work, size_t first_line)
{
    size_t width = work->width;
    size_t depth = work->depth;
    size_t step = work->from.line_step;
    size_t lines = smaller(width, work->lines - first_line);
    const float *from = operand_from(work->from, first_line, 0).data;
    float *panel = work->panels + first_line * depth;
    if (lines < width)
        memset(panel, 0, width * depth * sizeof *panel);

    size_t p = 0;
    for (; lines >= QUAD && p + LINE_FLOATS <= depth; p += LINE_FLOATS) {
        size_t ahead = smaller(TRANSPOSE_AHEAD, depth - 1 - p);
        transpose_cache_lines(panel + p * width, width, from + p, step, lines, ahead);
    }
    for (; p < depth; p++) {
        for (size_t line = 0; line < lines; line++)
            panel[p * width + line] = from[line * step + p];
    }
}

/* The last quad may overlap the one before it. */
static void copy_floats(float *to, const float *from, size_t count)
{
    if (count < QUAD) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    for (size_t next = 0; next < count; next += QUAD) {
        size_t i = smaller(next, count - QUAD);
        store_quad(to + i, load_quad(from + i));
    }
}

static size_t strip_lines(const packing *work)
{
    return round_up(STRIP_LINES, work->width);
}

static void copy_strip(const packing *work, size_t first_line, size_t first_p)
{
    size_t width = work->width;
    size_t step = work->from.depth_step;
    size_t end_line = smaller(first_line + strip_lines(work), work->lines);
    size_t depth = smaller(STRIP_DEPTH, work->depth - first_p);
    size_t ahead = first_p + 2 * depth <= work->depth ? depth * step : 0;
    for (size_t line = first_line; line < end_line; line += width) {
        size_t lines = smaller(width, end_line - line);
        const float *from = operand_from(work->from, line, first_p).data;
        float *to = work->panels + line * work->depth + first_p * width;
        if (lines < width)
            memset(to, 0, width * depth * sizeof *to);
        for (size_t p = 0; p < depth; p++) {
            for (size_t i = 0; i < lines; i += LINE_FLOATS)
                __builtin_prefetch(from + p * step + ahead + i, 0, 2);
            copy_floats(to + p * width, from + p * step, lines);
        }
    }
}

size_t pack_job_count(const packing *work)
{
    if (work->from.depth_step == 1)
        return divide_up(work->lines, work->width);
    return divide_up(work->lines, strip_lines(work)) * divide_up(work->depth, STRIP_DEPTH);
}

void pack_job(const void *data, size_t index)
{
    const packing *work = data;
    if (work->from.depth_step == 1) {
        transpose_panel(work, index * work->width);
    } else {
        size_t strips = divide_up(work->depth, STRIP_DEPTH);
        copy_strip(work, index / strips * strip_lines(work), index % strips * STRIP_DEPTH);
    }
}
