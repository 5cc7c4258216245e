/* The product on a dot_unit. A gives the rows of the sums and B their columns, unless they swap. */
#include "kernels/common/cpu/dots/dots.h"

#include "generated/gemm_to_i32_args.h"
#include "kernels/gemm_to_i32/cpu/words.h"

enum { STAGED_WORDS = 256 };

SIMD_TABLE(word_loops, gemm_to_i32_words);

typedef struct operands {
    const word_loops *loops;
    const dot_unit *unit;
    const int8_t *rows, *columns;
    size_t n, k;
} operands;

/* Of an operand whose rows run along k. */
static byte_matrix part_of(const operands *operands, const int8_t *whole, dot_range range)
{
    size_t per_word = numbers_in(operands->loops->format), k = operands->k;
    size_t first = range.word * per_word;
    return (byte_matrix){whole + range.first * k + first, range.count,
                         min_u64(range.words * per_word, k - first), k};
}

static void find_rows(const void *data, dot_range range, const strip_room *room, dot_strip *strip)
{
    const operands *operands = data;
    operands->loops->to_rows(room->memory, room->row_bytes, range.words,
                             part_of(operands, operands->rows, range), operands->unit->row_bias);
    strip->rows = room->memory;
    strip->row_bytes = room->row_bytes;
    byte_matrix next = part_of(operands, operands->rows, room->next);
    strip->upcoming_rows =
        look_at((const char *)next.data, next.rows, next.columns, next.step, room->turns);
}

static void pack_along_k(const void *data, dot_range range, char *panels, size_t panel_bytes)
{
    const operands *operands = data;
    _Alignas(LINE_BYTES) char staged[PANEL_COLUMNS][STAGED_WORDS * WORD_BYTES];
    for (size_t column = 0; column < range.count; column += PANEL_COLUMNS, panels += panel_bytes) {
        for (size_t word = 0; word < range.words; word += STAGED_WORDS) {
            dot_range some = {0, range.first + column, min_u64(PANEL_COLUMNS, range.count - column),
                              range.word + word, min_u64(STAGED_WORDS, range.words - word)};
            byte_matrix part = part_of(operands, operands->columns, some);
            if (operands->loops->format != FOUR_I8) {
                operands->loops->to_rows(*staged, sizeof *staged, some.words, part, 0);
                part = (byte_matrix){(const int8_t *)staged, part.rows, some.words * WORD_BYTES,
                                     sizeof *staged};
            }
            operands->unit->pack_rows(panels + word * LINE_BYTES, some.words,
                                      (const char *)part.data, part.rows, part.columns, part.step);
        }
    }
}

static void pack_across_k(const void *data, dot_range range, char *panels, size_t panel_bytes)
{
    const operands *operands = data;
    size_t first = range.word * numbers_in(operands->loops->format);
    operands->loops->to_panels(panels, panel_bytes, range.words,
                               (byte_matrix){operands->columns + first * operands->n + range.first,
                                             operands->k - first, range.count, operands->n});
}

host_function gemm_to_i32_dots;

void gemm_to_i32_dots(const host_call *call)
{
    const launch_arg *args = call->args;
    size_t m = args[GEMM_TO_I32_M].u32, n = args[GEMM_TO_I32_N].u32, k = args[GEMM_TO_I32_K].u32;
    bool swaps = args[GEMM_TO_I32_SWAPS].u32, trans_b = args[GEMM_TO_I32_TRANS_B].u32;
    isa isa = args[GEMM_TO_I32_ISA].u32;
    const int8_t *a = host_pointer(args[GEMM_TO_I32_A].buffer),
                 *b = host_pointer(args[GEMM_TO_I32_B].buffer);
    operands operands = {gemm_to_i32_words[isa][0],
                         dot_unit_for(isa, args[GEMM_TO_I32_AMX].u32),
                         swaps ? b : a,
                         swaps ? a : b,
                         n,
                         k};
    size_t words = divide_up(k, numbers_in(operands.loops->format));
    dot_product dots = {
        .unit = operands.unit,
        .kernels = micro_kernels_for(isa, KTUNE_F32),
        .format = operands.loops->format,
        .batch = 1,
        .rows = swaps ? n : m,
        .columns = swaps ? m : n,
        .words = round_up(words, STEP_WORDS),
        .padding = -words % STEP_WORDS,
        .planes = 1,
        .c = {host_pointer(args[GEMM_TO_I32_C].buffer), .type = KTUNE_F32, .row_step = n},
        .c_is_transposed = swaps,
        .sums_are_i32 = true,
        .operands = &operands,
        .find_rows = find_rows,
        .pack = trans_b ? pack_along_k : pack_across_k,
        .columns_run_along_k = trans_b};
    multiply_dots(call, &dots, DOT_BLOCKING(GEMM_TO_I32, args));
}
