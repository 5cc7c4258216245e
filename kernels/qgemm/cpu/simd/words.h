/* Makes the words of a dot_unit from steps of floats, each of which they hold exactly. X and W go
 * through the same functions, so the order of a step's numbers is the same in both. */
#pragma once

#include "kernels/qgemm/cpu/simd/codes.h"

static const uint32_t HIGH_HALF = 0xFFFF0000;

static INLINE void store_words(word_format format, uint8_t bias, char *to, const vector *step)
{
    UNROLL
    for (size_t v = 0; v < STEP_VECTORS; v += 2) {
        bits low = (bits)X86(cvttps_epi32)(step[v]), high = (bits)X86(cvttps_epi32)(step[v + 1]);
        if (format == FOUR_I8) {
            lane_bytes both[] = {low_bytes(low) + bias, low_bytes(high) + bias};
            memcpy(to + v * LANES, both, sizeof both);
        } else {
            bits pairs = format == TWO_I16 ? (low & ~HIGH_HALF) | high << 16
                                           : (bits)step[v] >> 16 | ((bits)step[v + 1] & HIGH_HALF);
            store(to + v / 2 * VECTOR_BYTES, (vector)pairs);
        }
    }
}

/* The second plane has what the first leaves of a finite number. */
static TARGET void x_to_words(const word_form *form, const float *x, size_t depth, char *out_words)
{
    size_t bytes = STEP * WORD_BYTES / numbers_in(form->format);
    for (size_t p = 0; p < depth; p += STEP) {
        vector step[STEP_VECTORS];
        memcpy(step, x + p, sizeof step);
        for (size_t plane = 0; plane < form->planes; plane++, out_words += bytes) {
            store_words(form->format, 0, out_words, step);
            UNROLL
            for (size_t v = 0; v < STEP_VECTORS; v++) {
                vector rest = step[v] - (vector)((bits)step[v] & HIGH_HALF);
                step[v] = (vector)CHOOSE(rest * 0 == 0, (bits)rest, 0);
            }
        }
    }
}

static INLINE void w_to_words_as(code_kind kind, word_format format, uint8_t bias, const strip *w,
                                 char *out_words, size_t row_bytes)
{
    typedef VECTOR_OF(uint8_t, STEP) step_bytes;
    code_table table = table_of(w->values);
    size_t depth = w->depth, ahead = w->ahead;
    for (size_t row = 0; row < w->rows; row++) {
        const uint8_t *codes = w->codes[row];
        char *to = out_words + row * row_bytes;
        for (size_t p = 0; p < depth; p += STEP) {
            prefetch_beyond(codes, ahead);
            if (kind == INT8 && format == FOUR_I8) {
                step_bytes same;
                memcpy(&same, codes, sizeof same);
                same += bias;
                memcpy(to, &same, sizeof same);
            } else {
                vector step[STEP_VECTORS];
                decode_step(kind, &table, codes, step);
                UNROLL
                for (size_t v = 0; v < STEP_VECTORS; v++)
                    step[v] *= factor_of(kind);
                store_words(format, bias, to, step);
            }
            codes += STEP * width_of(kind) / 8;
            to += STEP * WORD_BYTES / numbers_in(format);
        }
    }
}

static TARGET void w_to_words(const word_form *form, const strip *w, char *out_words,
                              size_t row_bytes)
{
#if defined(SIMD_AVX512)
    if (form->format == TWO_BF16)
        FOR_KIND(w->type, w_to_words_as, TWO_BF16, 0, w, out_words, row_bytes);
    else
        FOR_KIND(w->type, w_to_words_as, FOUR_I8, form->row_bias, w, out_words, row_bytes);
#else
    FOR_KIND(w->type, w_to_words_as, TWO_I16, form->row_bias, w, out_words, row_bytes);
#endif
}
