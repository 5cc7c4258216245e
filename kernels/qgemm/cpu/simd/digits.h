/* Integer products of a strip with X's digits; loops.h has their layout. Each span's sums are
 * exact, and are then scaled and added up in f32. */
#pragma once

#include "backends/dtype.h"
#include "kernels/qgemm/cpu/simd/x86.h"

enum { MOST_PARTS = TILE_X_ROWS }; /* digits of one row of X, or rows of one digit */

#if defined(SIMD_AVX512)

#define DOT_TARGET __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi2,avx512vnni")))
#define DOT_INLINE DOT_TARGET __attribute__((always_inline, no_sanitize("undefined"))) inline

static DOT_INLINE integers add_products(integers sums, integers levels, integers digits)
{
    return _mm512_dpbusd_epi32(sums, levels, digits);
}

static DOT_INLINE bits in_place(integers sums, size_t digit)
{
    return (bits)sums << 8 * digit;
}

#else

#define DOT_TARGET TARGET
#define DOT_INLINE INLINE

/* These sums have 16 bits, which a span is too short to fill. The empty statement keeps a compiler
 * from regrouping them into a tree, which needs more registers than there are. */
static DOT_INLINE integers add_products(integers sums, integers levels, integers digits)
{
    sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(levels, digits));
    __asm__("" : "+x"(sums));
    return sums;
}

static DOT_INLINE bits in_place(integers sums, size_t digit)
{
    return (bits)_mm256_madd_epi16(sums, _mm256_set1_epi16(digit == 1 ? 256 : 1)) << digit / 2 * 16;
}

#endif

/* Constants, so that each tile is compiled with its sums in registers. */
typedef struct tile_shape {
    size_t width, loads, digits, x_rows;
} tile_shape;

/* The levels that a nibble holds: one, or for 2-bit codes the lower and the upper. */
typedef struct level_tables {
    integers of_nibble[2];
} level_tables;

static DOT_INLINE level_tables tables_of(const digit_form *form, size_t width)
{
    integers first = REPEAT_16_BYTES(form->levels);
    integers upper_codes = REPEAT_16_BYTES("\0\0\0\0\1\1\1\1\2\2\2\2\3\3\3\3");
    return (level_tables){{first, width == 2 ? LOOK_UP_BYTES(first, upper_codes) : first}};
}

static DOT_INLINE void add_load(tile_shape shape, const level_tables *tables, const uint8_t *codes,
                                const char *x, size_t x_step, integers *sums)
{
    bits bytes = (bits)load(codes);
    size_t planes = 8 / shape.width, in_nibble = planes / 2;
    UNROLL
    for (size_t plane = 0; plane < planes; plane++) {
        bits nibbles = bytes >> plane / in_nibble * 4 & 0x0F0F0F0F;
        integers levels = LOOK_UP_BYTES(tables->of_nibble[plane % in_nibble], nibbles);
        UNROLL
        for (size_t part = 0; part < shape.x_rows * shape.digits; part++) {
            size_t i = part / shape.digits, digit = part % shape.digits;
            const char *from = x + i * x_step + (plane * shape.digits + digit) * VECTOR_BYTES;
            sums[part] = add_products(sums[part], levels, (integers)load(from));
        }
    }
}

/* The parts may overflow, but the whole fits 32 bits. */
static DOT_INLINE vector sum_of_span(size_t digits, const integers *sums, const char *span)
{
    bits whole = in_place(sums[0], 0) - (bits)load(span + VECTOR_BYTES);
    UNROLL
    for (size_t digit = 1; digit < digits; digit++)
        whole += in_place(sums[digit], digit);
    vector sum = X86(cvtepi32_ps)((integers)whole);
    return digits > 1 ? sum * load(span) : sum;
}

/* A span of one load may cover several blocks, but a lane never does. */
static DOT_INLINE vector scales_of_span(tile_shape shape, const strip *w, size_t row, size_t p)
{
    const float *scales = w->scales[row] + (p >> w->block_shift);
    if (shape.loads > 1)
        return broadcast(*scales);
    bits depths = LANE_NUMBERS * (uint32_t)(32 / shape.width);
    return PICK_LANES(load(scales), depths >> w->block_shift);
}

static DOT_INLINE void add_span(tile_shape shape, const level_tables *tables, const strip *w,
                                size_t tile, size_t p, const char *span, size_t x_step,
                                vector (*totals)[TILE_X_ROWS])
{
    integers sums[TILE_W_ROWS][MOST_PARTS] = {0};
    size_t load_vectors = 8 / shape.width * shape.digits;
#pragma GCC unroll 2
    for (size_t at = 0; at < shape.loads; at++) {
        UNROLL
        for (size_t j = 0; j < TILE_W_ROWS; j++) {
            const uint8_t *codes =
                w->codes[row_of(tile, j, TILE_W_ROWS)] + p / (8 / shape.width) + at * VECTOR_BYTES;
            if (at * VECTOR_BYTES % LINE_BYTES == 0)
                prefetch_beyond(codes, w->ahead);
            add_load(shape, tables, codes, span + (2 + at * load_vectors) * VECTOR_BYTES, x_step,
                     sums[j]);
        }
    }
    UNROLL
    for (size_t j = 0; j < TILE_W_ROWS; j++) {
        vector scales = scales_of_span(shape, w, row_of(tile, j, TILE_W_ROWS), p);
        UNROLL
        for (size_t i = 0; i < shape.x_rows; i++) {
            vector sum = sum_of_span(shape.digits, sums[j] + i * shape.digits, span + i * x_step);
            totals[j][i] = MULTIPLY_ADD(sum, scales, totals[j][i]);
        }
    }
}

static DOT_INLINE void add_digit_tiles(tile_shape shape, const strip *w, const digit_form *form,
                                       const char *x, size_t x_step, float (*to)[PATCH_W_ROWS])
{
    level_tables tables = tables_of(form, shape.width);
    size_t span_depth = shape.loads * VECTOR_BYTES * 8 / shape.width;
    for (size_t tile = 0; tile < tiles_in(w, TILE_W_ROWS); tile++) {
        vector totals[TILE_W_ROWS][TILE_X_ROWS] = {0};
        const char *span = x;
        for (size_t p = 0; p < w->depth; p += span_depth, span += form->span_bytes)
            add_span(shape, &tables, w, tile, p, span, x_step, totals);
        UNROLL
        for (size_t pair = 0; pair < shape.x_rows * TILE_W_ROWS; pair++) {
            size_t i = pair / TILE_W_ROWS, j = pair % TILE_W_ROWS;
            to[i][row_of(tile, j, TILE_W_ROWS)] += form->level * sum_lanes(totals[j][i]);
        }
    }
}

static DOT_INLINE void add_digits_as(size_t width, size_t loads, const strip *w,
                                     const digit_form *form, const char *x, size_t x_step,
                                     const piece *piece)
{
    tile_shape of_f16 = {width, loads, F16_DIGITS, 1};
    tile_shape thin = {width, loads, 1, 1}, wide = {width, loads, 1, TILE_X_ROWS};
    size_t i = 0;
    for (; form->digits == 1 && i + TILE_X_ROWS <= piece->x_rows; i += TILE_X_ROWS)
        add_digit_tiles(wide, w, form, x + i * x_step, x_step, piece->sums + i);
    for (; i < piece->x_rows; i++) {
        if (form->digits == 1)
            add_digit_tiles(thin, w, form, x + i * x_step, 0, piece->sums + i);
        else
            add_digit_tiles(of_f16, w, form, x + i * x_step, 0, piece->sums + i);
    }
}

static DOT_TARGET void add_digits(const strip *w, const digit_form *form, const char *x,
                                  size_t x_step, const piece *piece)
{
    bool is_short = form->span_loads == 1;
    if (dtypes[w->type].width == 2 && is_short)
        add_digits_as(2, 1, w, form, x, x_step, piece);
    else if (dtypes[w->type].width == 2)
        add_digits_as(2, 4, w, form, x, x_step, piece);
    else if (is_short)
        add_digits_as(4, 1, w, form, x, x_step, piece);
    else
        add_digits_as(4, 2, w, form, x, x_step, piece);
}
