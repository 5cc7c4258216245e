/* The dot_unit of AMX, written in the macros of amx.h, or of a stand-in for it.
 *
 * All eight tiles have 16 rows of 16 words. Tiles 0 to 3 are the sums of a whole strip with two
 * panels, 4 and 5 are a step of the strip's halves, and 6 and 7 a step of the panels. */
#pragma once

#include "kernels/common/cpu/dots/panels.h"

enum { TILE_COUNT = 8, HALF_STRIP = STRIP_ROWS / 2, PAIR_COLUMNS = 2 * PANEL_COLUMNS };

typedef struct tile_config {
    _Alignas(LINE_BYTES) uint8_t palette;
    uint8_t start_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} tile_config;

/* Some libraries set the tiles up once for each thread. A state of zeros releases them. */
static void borrow_tiles(unit_state *out_state)
{
    tile_config config = {.palette = 1};
    for (size_t tile = 0; tile < TILE_COUNT; tile++) {
        config.row_bytes[tile] = LINE_BYTES;
        config.rows[tile] = HALF_STRIP;
    }
    STORE_TILE_CONFIG(out_state);
    LOAD_TILE_CONFIG(&config);
}

static void give_back_tiles(const unit_state *state)
{
    LOAD_TILE_CONFIG(state);
}

#define ADD_PRODUCT(format, sums, rows, panel) \
    if ((format) == TWO_BF16)                  \
        ADD_BF16_PRODUCT(sums, rows, panel);   \
    else                                       \
        ADD_I8_PRODUCT(sums, rows, panel)

/* A load waits for the products that read its tile, so each comes just before it is needed. */
static INLINE void add_steps(word_format format, bool is_pair, dot_strip *strip, size_t panel,
                             size_t word, size_t end)
{
    size_t row_bytes = strip->row_bytes, panel_bytes = strip->panel_bytes, planes = strip->planes;
    const char *lines = strip->panels + panel * panel_bytes + word * planes * LINE_BYTES;
    for (const char *rows = strip->rows + word * WORD_BYTES; word < end;
         word += STEP_WORDS, rows += LINE_BYTES) {
        for (size_t plane = 0; plane < planes; plane++, lines += STEP_BYTES) {
            if (plane == 0)
                LOAD_TILE(4, rows, row_bytes);
            STREAM_TILE(6, lines, LINE_BYTES);
            ADD_PRODUCT(format, 0, 4, 6);
            if (plane == 0)
                LOAD_TILE(5, rows + HALF_STRIP * row_bytes, row_bytes);
            ADD_PRODUCT(format, 2, 5, 6);
            if (is_pair) {
                STREAM_TILE(7, lines + panel_bytes, LINE_BYTES);
                ADD_PRODUCT(format, 1, 4, 7);
                ADD_PRODUCT(format, 3, 5, 7);
            }
            look_ahead(&strip->upcoming_rows);
            look_ahead(&strip->upcoming_panels);
        }
    }
}

static INLINE void clear_tiles(void)
{
    ZERO_TILE(0);
    ZERO_TILE(1);
    ZERO_TILE(2);
    ZERO_TILE(3);
}

/* MOVE is LOAD_TILE or STORE_TILE. The step is in sums. */
#define MOVE_SUMS(MOVE, is_pair, sums, step)                                          \
    do {                                                                              \
        MOVE(0, sums, (step)*WORD_BYTES);                                             \
        MOVE(2, (sums) + HALF_STRIP * (step), (step)*WORD_BYTES);                     \
        if (is_pair) {                                                                \
            MOVE(1, (sums) + PANEL_COLUMNS, (step)*WORD_BYTES);                       \
            MOVE(3, (sums) + HALF_STRIP * (step) + PANEL_COLUMNS, (step)*WORD_BYTES); \
        }                                                                             \
    } while (0)

static INLINE void multiply_unscaled(word_format format, bool is_pair, dot_strip *strip,
                                     size_t panel)
{
    float *sums = strip->sums + panel * PANEL_COLUMNS;
    size_t step = strip->sums_step;
    if (strip->accumulate)
        MOVE_SUMS(LOAD_TILE, is_pair, sums, step);
    else
        clear_tiles();
    add_steps(format, is_pair, strip, panel, 0, strip->words);
    MOVE_SUMS(STORE_TILE, is_pair, sums, step);
}

static INLINE void add_block(word_format format, bool is_pair, const dot_strip *strip, size_t panel,
                             size_t block, const float *sums)
{
    bool accumulate = strip->accumulate || block > 0;
    const float *scales = strip->scales[block];
    size_t columns = is_pair ? PAIR_COLUMNS : PANEL_COLUMNS;
    size_t rows = strip->row_count, step = strip->sums_step;
    float *to = strip->sums + panel * PANEL_COLUMNS;
    for (size_t row = 0; row < rows; row++, to += step, sums += PAIR_COLUMNS) {
        UNROLL
        for (size_t column = 0; column < columns; column += LANES)
            add_scaled(format, to + column, (bits)load(sums + column), scales[row], accumulate);
    }
}

/* The vectors scale one block's sums while the tiles multiply the next. */
static INLINE void multiply_scaled(word_format format, bool is_pair, dot_strip *strip, size_t panel)
{
    _Alignas(LINE_BYTES) float aside[STRIP_ROWS * PAIR_COLUMNS];
    size_t block = 0;
    for (size_t word = 0; word < strip->words; word += strip->block_words, block++) {
        clear_tiles();
        add_steps(format, is_pair, strip, panel, word,
                  min_u64(word + strip->block_words, strip->words));
        if (block > 0)
            add_block(format, is_pair, strip, panel, block - 1, aside);
        MOVE_SUMS(STORE_TILE, is_pair, aside, (size_t)PAIR_COLUMNS);
    }
    add_block(format, is_pair, strip, panel, block - 1, aside);
}

static TARGET void multiply_in_tiles(dot_strip *strip)
{
    for (size_t panel = 0; panel < strip->panel_count; panel += 2) {
        bool is_pair = panel + 1 < strip->panel_count;
        if (!strip->scales && strip->format == TWO_BF16)
            multiply_unscaled(TWO_BF16, is_pair, strip, panel);
        else if (!strip->scales)
            multiply_unscaled(FOUR_I8, is_pair, strip, panel);
        else if (strip->format == TWO_BF16 && is_pair)
            multiply_scaled(TWO_BF16, true, strip, panel);
        else if (strip->format == TWO_BF16)
            multiply_scaled(TWO_BF16, false, strip, panel);
        else if (is_pair)
            multiply_scaled(FOUR_I8, true, strip, panel);
        else
            multiply_scaled(FOUR_I8, false, strip, panel);
    }
}

static const dot_unit tile_unit = {.tile_rows = STRIP_ROWS,
                                   .tile_panels = 2,
                                   .multiply = multiply_in_tiles,
                                   .borrow = borrow_tiles,
                                   .give_back = give_back_tiles,
                                   .copy_rows = copy_rows,
                                   .pack_rows = pack_rows,
                                   .pack_columns = pack_columns};
