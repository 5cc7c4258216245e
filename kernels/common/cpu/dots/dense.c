#include "kernels/common/cpu/dots/dense.h"

#include <string.h>

enum { BF16_BYTES = 2 };

static matrix part_of(matrix whole, size_t stride, dot_range range)
{
    whole.data += range.item * stride * size_of(whole.type);
    size_t in_word = WORD_BYTES / size_of(whole.type);
    return columns_of(rows_of(whole, range.first, range.count), in_word * range.word,
                      in_word * range.words);
}

static void pack_matrix(const dot_unit *unit, matrix part, size_t words, char *panels,
                        size_t panel_bytes)
{
    if (part.column_step != 1) {
        matrix stored = transposed(part);
        unit->pack_columns(panels, panel_bytes, words, &stored);
        return;
    }
    for (size_t row = 0; row < part.rows; row += PANEL_COLUMNS, panels += panel_bytes) {
        matrix some = rows_of(part, row, PANEL_COLUMNS);
        unit->pack_rows(panels, words, some.data, some.rows, some.columns * BF16_BYTES,
                        some.row_step * BF16_BYTES);
    }
}

void dense_pack(const void *data, dot_range range, char *panels, size_t panel_bytes)
{
    const dense_operands *operands = data;
    pack_matrix(operands->method.unit, part_of(operands->columns, operands->columns_stride, range),
                range.words, panels, panel_bytes);
}

/* Rows that don't run along k are paired up as panels are, and those are transposed. */
static void transpose_rows(const dense_operands *operands, matrix part, size_t words,
                           const strip_room *room)
{
    char *panel = room->memory + STRIP_ROWS * room->row_bytes;
    pack_matrix(operands->method.unit, part, words, panel, words * LINE_BYTES);
    for (size_t row = 0; row < part.rows; row += PANEL_COLUMNS, panel += words * LINE_BYTES) {
        matrix pairs = row_major(panel, KTUNE_F32, words, PANEL_COLUMNS, PANEL_COLUMNS);
        operands->kernels->transpose(room->memory + row * room->row_bytes,
                                     room->row_bytes / WORD_BYTES, &pairs);
    }
}

void dense_find_rows(const void *data, dot_range range, const strip_room *room, dot_strip *strip)
{
    const dense_operands *operands = data;
    matrix part = part_of(operands->rows, operands->rows_stride, range);
    strip->rows = room->memory;
    strip->row_bytes = room->row_bytes;
    size_t size = size_of(part.type);
    if (part.column_step != 1 && part.type == KTUNE_F32) {
        gather(operands->kernels, room->memory, part.rows, room->row_bytes / size, part);
    } else if (part.column_step != 1) {
        transpose_rows(operands, part, range.words, room);
    } else if (operands->method.copies || part.rows < STRIP_ROWS ||
               part.columns * size < range.words * WORD_BYTES) {
        operands->method.unit->copy_rows(room->memory, room->row_bytes, range.words, &part);
    } else {
        strip->rows = part.data;
        strip->row_bytes = part.row_step * size;
    }
    if (operands->method.prefetches) {
        matrix next = part_of(operands->rows, operands->rows_stride, room->next);
        next = next.column_step == 1 ? next : transposed(next);
        strip->upcoming_rows =
            look_at(next.data, next.rows, next.columns * size, next.row_step * size, room->turns);
    }
}

void multiply_dense(const host_call *call, const micro_kernels *kernels, const product *problem,
                    dense_method method, dot_blocking blocks)
{
    if (finish_if_trivial(kernels, problem))
        return;
    dense_operands operands = {kernels,           method,           problem->a, problem->b,
                               problem->a_stride, problem->b_stride};
    if (method.swaps)
        operands = (dense_operands){kernels,           method,           problem->b, problem->a,
                                    problem->b_stride, problem->a_stride};
    size_t words = divide_up(problem->a.columns * size_of(problem->a.type), WORD_BYTES);
    dot_product dots = {.unit = method.unit,
                        .kernels = kernels,
                        .format = problem->a.type == KTUNE_F32 ? ONE_F32 : TWO_BF16,
                        .batch = problem->batch,
                        .rows = operands.rows.rows,
                        .columns = operands.columns.rows,
                        .words = round_up(words, STEP_WORDS),
                        .padding = -words % STEP_WORDS,
                        .planes = 1,
                        .c = problem->c,
                        .c_stride = problem->c_stride,
                        .c_is_transposed = method.swaps,
                        .operands = &operands,
                        .find_rows = dense_find_rows,
                        .pack = dense_pack,
                        .panels = method.has_panels ? problem->b.data : NULL,
                        .columns_run_along_k = operands.columns.column_step == 1};
    multiply_dots(call, &dots, blocks);
}
