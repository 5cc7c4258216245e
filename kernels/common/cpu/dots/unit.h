/* Instructions that multiply 32-bit words of narrow numbers, and add the products up in 32 bits.
 *
 * They take two operands. A strip is up to 32 rows of words that run along k. A panel is 16
 * columns, with the same word of each in one cache line. A panel may have several planes, which add
 * up to its numbers; then each step of 16 words has 16 lines for one plane after another. */
#pragma once

#include "kernels/common/cpu/lookahead.h"
#include "kernels/common/cpu/product/matrix.h"

enum {
    WORD_BYTES = 4,
    STRIP_ROWS = 32,
    PANEL_COLUMNS = 16,
    STEP_WORDS = 16,
    STEP_BYTES = STEP_WORDS * LINE_BYTES /* in one plane of a panel */
};

/* The instructions for bf16 take subnormal numbers as 0, and give none. */
typedef enum word_format { TWO_BF16, FOUR_I8, TWO_I16, ONE_F32 } word_format;

static inline bool sums_floats(word_format format)
{
    return format == TWO_BF16 || format == ONE_F32;
}

static inline size_t numbers_in(word_format format)
{
    return format == FOUR_I8 ? 4 : format == ONE_F32 ? 1 : 2;
}

/* The sums of a strip with some panels. All STRIP_ROWS rows may be read, and their sums written. */
typedef struct dot_strip {
    word_format format;
    const char *rows, *panels;
    size_t row_count, row_bytes, panel_count, panel_bytes;
    size_t words, planes; /* the former in whole steps */
    size_t padding; /* the last words, fewer than a step, which are zeros and may be skipped */
    /* Each block of words, in whole steps, has a factor for each row. With NULL there is one block,
     * and sums of integers stay i32. */
    const float (*scales)[STRIP_ROWS];
    size_t block_words;
    float *sums;
    size_t sums_step;
    bool accumulate;
    lookahead upcoming_rows, upcoming_panels; /* with a turn for each step of each tile */
} dot_strip;

/* What AMX was set up for, by whoever else uses it on the thread. */
typedef struct unit_state {
    _Alignas(LINE_BYTES) char bytes[LINE_BYTES];
} unit_state;

typedef struct dot_unit {
    size_t tile_rows, tile_panels;
    uint8_t row_bias; /* that it needs added to each i8 of a strip */
    void (*multiply)(dot_strip *strip);
    /* Or NULL. A thread calls these round its use of `multiply`. */
    void (*borrow)(unit_state *out_state);
    void (*give_back)(const unit_state *state);

    /* A strip, from a matrix whose rows run along k. Zeros fill each up to `words`. */
    void (*copy_rows)(char *strip, size_t row_bytes, size_t words, const matrix *from);
    /* One panel of one plane, from up to 16 rows of `bytes`. Zeros fill it up to `words`. */
    void (*pack_rows)(char *panel, size_t words, const char *from, size_t rows, size_t bytes,
                      size_t step_bytes);
    /* Panels of bf16, from a matrix that has a row for each step of k. */
    void (*pack_columns)(char *panels, size_t panel_bytes, size_t words, const matrix *from);
} dot_unit;

/* NULL for an instruction set that has no such unit. AVX2's takes TWO_I16, AMX the first two
 * formats, and AVX-512's those and ONE_F32. */
const dot_unit *dot_unit_for(isa isa, bool amx);
