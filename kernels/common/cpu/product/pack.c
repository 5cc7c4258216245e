/* A job is shaped to read long runs of memory. Where rows are contiguous, it transposes one panel.
 * Otherwise it copies a strip: a few steps of k, across several panels. */
#include "kernels/common/cpu/product/pack.h"

enum { STRIP_DEPTH = 16, STRIP_ROWS = 256 };

static void fill_panel(const packing *work, size_t row, size_t p, size_t depth)
{
    matrix part = transposed(columns_of(rows_of(work->from, row, work->width), p, depth));
    char *to = panel_at(work, row) + p * work->width * size_of(work->kernels->real);
    gather(work->kernels, to, part.rows, work->width, part);
}

/* Each piece is transposed while it is still in L1. */
static void decode_panel(const packing *work, size_t row)
{
    enum { STEP = DECODED_DEPTH + LINE_BYTES / sizeof(float) };
    _Alignas(LINE_BYTES) float elements[WIDEST_DECODED * STEP];
    size_t rows = min_u64(work->width, work->from.rows - row);
    for (size_t p = 0; p < work->from.columns; p += DECODED_DEPTH) {
        size_t depth = min_u64(DECODED_DEPTH, work->from.columns - p);
        work->decoder->decode(work->decoder, work->row + row, rows, work->column + p, depth,
                              elements, STEP);
        gather(work->kernels, (float *)panel_at(work, row) + p * work->width, depth, work->width,
               transposed(row_major(elements, KTUNE_F32, rows, depth, STEP)));
    }
}

static size_t strip_rows(const packing *work)
{
    return round_up(STRIP_ROWS, work->width);
}

/* Each part of the strip prefetches the same part of the next. */
static void copy_strip(const packing *work, size_t first_row, size_t p)
{
    size_t end_row = min_u64(first_row + strip_rows(work), work->from.rows);
    size_t size = size_of(work->from.type);
    matrix next = columns_of(work->from, min_u64(p + STRIP_DEPTH, work->from.columns), STRIP_DEPTH);
    for (size_t row = first_row; row < end_row; row += work->width) {
        for (size_t column = 0; column < next.columns; column++) {
            const char *run = next.data + (column * next.column_step + row) * size;
            for (size_t offset = 0; offset < work->width * size; offset += LINE_BYTES)
                __builtin_prefetch(run + offset, 0, INTO_L2);
        }
        fill_panel(work, row, p, STRIP_DEPTH);
    }
}

size_t pack_job_count(const packing *work)
{
    if (work->decoder || work->from.column_step == 1)
        return divide_up(work->from.rows, work->width);
    return divide_up(work->from.rows, strip_rows(work)) *
           divide_up(work->from.columns, STRIP_DEPTH);
}

void pack_job(const void *data, size_t index)
{
    const packing *work = data;
    if (work->decoder) {
        decode_panel(work, index * work->width);
    } else if (work->from.column_step == 1) {
        fill_panel(work, index * work->width, 0, work->from.columns);
    } else {
        size_t strips = divide_up(work->from.columns, STRIP_DEPTH);
        copy_strip(work, index / strips * strip_rows(work), index % strips * STRIP_DEPTH);
    }
}
