/* The dot_unit of x86's vectors. A tile's sums stay in registers for a block of words. Each word of
 * a row is broadcast, and multiplied by the panels' line for that word. Integer sums are kept in
 * vectors of floats too, since GCC spills sums whose type changes. */
#pragma once

#include "kernels/common/cpu/dots/panels.h"

#if defined(SIMD_AVX512)

/* VNNI takes one operand unsigned. */
enum { TILE_ROWS = 8, TILE_PANELS = 3, ROW_BIAS = 128 };

/* As text, since an attribute that enabled these would also enable them where they are missing. */
static INLINE vector add_products(word_format format, vector sums, vector row, vector line)
{
    if (format == ONE_F32)
        sums = MULTIPLY_ADD(row, line, sums);
    else if (format == TWO_BF16)
        __asm__("vdpbf16ps %2, %1, %0" : "+v"(sums) : "v"(row), "v"(line));
    else
        __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(row), "v"(line));
    return sums;
}

#define FOR_FORMAT(format, function, ...)                    \
    ((format) == TWO_BF16  ? function(TWO_BF16, __VA_ARGS__) \
     : (format) == ONE_F32 ? function(ONE_F32, __VA_ARGS__)  \
                           : function(FOUR_I8, __VA_ARGS__))

#else

enum { TILE_ROWS = 4, TILE_PANELS = 1, ROW_BIAS = 0 };

static INLINE vector add_products(word_format format, vector sums, vector row, vector line)
{
    (void)format;
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(_mm256_madd_epi16((__m256i)row, (__m256i)line)));
    return sums;
}

#define FOR_FORMAT(format, function, ...) function(TWO_I16, __VA_ARGS__)

#endif

enum { PANEL_VECTORS = PANEL_COLUMNS / LANES, MOST_VECTORS = TILE_PANELS * PANEL_VECTORS };

/* Constants, but for the place. A tile one vector wide has too few sums to hide their latency, and
 * so keeps two chains of them: one for each half of a step. */
typedef struct dot_tile {
    word_format format;
    size_t width, chains;
    size_t panel, word, words;
} dot_tile;

static INLINE vector line_of(const char *lines, size_t panel_bytes, size_t v)
{
    return load(lines + v / PANEL_VECTORS * panel_bytes + v % PANEL_VECTORS * VECTOR_BYTES);
}

static INLINE void add_plane(dot_tile tile, vector (*sums)[MOST_VECTORS], const char *rows,
                             size_t row_bytes, const char *lines, size_t panel_bytes,
                             size_t padding)
{
    size_t length = STEP_WORDS / tile.chains, kept = tile.width * tile.chains;
    NO_UNROLL
    for (const char *end = rows + (length - (tile.chains == 1 ? padding : 0)) * WORD_BYTES;
         rows < end; rows += WORD_BYTES, lines += LINE_BYTES) {
        vector line[MOST_VECTORS];
        UNROLL
        for (size_t v = 0; v < kept; v++) {
            const char *from = lines + v / tile.width * length * LINE_BYTES;
            line[v] = line_of(from, panel_bytes, v % tile.width);
            if (PANEL_VECTORS == 1)
                __builtin_prefetch(from + STEP_BYTES + v % tile.width * panel_bytes, 0, INTO_L1);
        }
        UNROLL
        for (size_t i = 0; i < TILE_ROWS * kept; i++) {
            size_t row = i / kept, v = i % kept;
            uint32_t word;
            memcpy(&word, rows + row * row_bytes + v / tile.width * length * WORD_BYTES,
                   sizeof word);
            sums[row][v] =
                add_products(tile.format, sums[row][v], (vector)(word + (bits){0}), line[v]);
        }
    }
}

static INLINE const char *first_line(dot_tile tile, const dot_strip *strip)
{
    return strip->panels + tile.panel * strip->panel_bytes + tile.word * strip->planes * LINE_BYTES;
}

/* Takes off what the rows' bias will add to each column's sum. */
static INLINE void take_off_bias(dot_tile tile, const dot_strip *strip, vector *sums)
{
    vector bias = (vector)(ROW_BIAS * 0x01010101U + (bits){0});
    const char *lines = first_line(tile, strip);
    enum { CHAINS = 4 };
    vector excess[CHAINS][MOST_VECTORS] = {0};
    if (tile.format != FOUR_I8)
        return;
    for (size_t word = 0; word < tile.words; word += CHAINS, lines += CHAINS * LINE_BYTES) {
        UNROLL
        for (size_t i = 0; i < CHAINS * tile.width; i++) {
            vector *own = &excess[i / tile.width][i % tile.width];
            *own = add_products(
                FOUR_I8, *own, bias,
                line_of(lines + i / tile.width * LINE_BYTES, strip->panel_bytes, i % tile.width));
        }
    }
    UNROLL
    for (size_t i = 0; i < CHAINS * tile.width; i++)
        sums[i % tile.width] =
            (vector)((bits)sums[i % tile.width] - (bits)excess[i / tile.width][i % tile.width]);
}

static INLINE void multiply_tile(dot_tile tile, dot_strip *strip, size_t first_row,
                                 const vector *start, const float *scales)
{
    vector sums[TILE_ROWS][MOST_VECTORS];
    size_t kept = tile.width * tile.chains;
    UNROLL
    for (size_t i = 0; i < TILE_ROWS * kept; i++)
        sums[i / kept][i % kept] = start[i % kept];
    size_t row_bytes = strip->row_bytes;
    const char *rows = strip->rows + first_row * row_bytes + tile.word * WORD_BYTES,
               *lines = first_line(tile, strip);
    for (size_t word = 0, plane = 0; word < tile.words; lines += STEP_BYTES) {
        look_ahead(&strip->upcoming_rows);
        look_ahead(&strip->upcoming_panels);
        add_plane(tile, sums, rows + word * WORD_BYTES, row_bytes, lines, strip->panel_bytes,
                  tile.word + word + STEP_WORDS == strip->words ? strip->padding : 0);
        plane = plane + 1 < strip->planes ? plane + 1 : 0;
        word += plane == 0 ? STEP_WORDS : 0;
    }
    UNROLL
    for (size_t i = 0; i < TILE_ROWS * kept; i++)
        __asm__("" : "+v"(sums[i / kept][i % kept]));
    bool accumulate = strip->accumulate || tile.word > 0;
    size_t step = strip->sums_step;
    float *to = strip->sums + first_row * step + tile.panel * PANEL_COLUMNS;
    UNROLL
    for (size_t row = 0; row < TILE_ROWS; row++, to += step) {
        vector *own = sums[row];
        if (tile.chains > 1)
            own[0] =
                sums_floats(tile.format) ? own[0] + own[1] : (vector)((bits)own[0] + (bits)own[1]);
        float scale = scales ? scales[first_row + row] : 1;
        UNROLL
        for (size_t v = 0; v < tile.width; v++) {
            if (scales || sums_floats(tile.format))
                add_scaled(tile.format, to + v * LANES, (bits)own[v], scale, accumulate);
            else
                add_integers(to + v * LANES, (bits)own[v], accumulate);
        }
    }
}

static INLINE void multiply_panels(word_format format, size_t panels, dot_strip *strip,
                                   size_t first)
{
    size_t width = panels * PANEL_VECTORS;
    dot_tile tile = {format, width, width == 1 ? 2 : 1, first};
    for (size_t block = 0; tile.word < strip->words; block++, tile.word += tile.words) {
        tile.words = min_u64(strip->block_words, strip->words - tile.word);
        vector start[MOST_VECTORS] = {0};
        take_off_bias(tile, strip, start);
        for (size_t row = 0; row < strip->row_count; row += TILE_ROWS)
            multiply_tile(tile, strip, row, start, strip->scales ? strip->scales[block] : NULL);
    }
}

/* Four panels are better taken as two and two than as three and one. */
static TARGET void multiply_in_vectors(dot_strip *strip)
{
    for (size_t first = 0, count; first < strip->panel_count; first += count) {
        size_t left = strip->panel_count - first;
        count = min_u64(left == 4 ? 2 : left, TILE_PANELS);
        if (count == 1)
            FOR_FORMAT(strip->format, multiply_panels, 1, strip, first);
        else if (count == 2)
            FOR_FORMAT(strip->format, multiply_panels, 2, strip, first);
        else
            FOR_FORMAT(strip->format, multiply_panels, 3, strip, first);
    }
}

static const dot_unit vector_unit = {.tile_rows = TILE_ROWS,
                                     .tile_panels = TILE_PANELS,
                                     .row_bias = ROW_BIAS,
                                     .multiply = multiply_in_vectors,
                                     .copy_rows = copy_rows,
                                     .pack_rows = pack_rows,
                                     .pack_columns = pack_columns};
