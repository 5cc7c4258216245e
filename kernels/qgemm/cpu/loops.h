/* The vector loops, which loops.simd.c provides for AVX2 and AVX-512. */
#pragma once

#include "kernels/common/cpu/dots/unit.h"
#include "kernels/qgemm/cpu/strip.h"

enum {
    STEP = 32,       /* the codes that are decoded to floats at once */
    TILE_X_ROWS = 4, /* that share the decoding of W */
    F16_DIGITS = 3
};

/* X as signed bytes, for integer products with codes of 2 or 4 bits.
 *
 * A load is a vector of a row's codes, so each 32-bit lane has a run of them. Plane j of a load is
 * code j of each of its bytes. A span is some loads whose products are summed as integers. For each
 * span, a row of X holds a vector of f32 units, a vector of offsets, and then for each load and
 * each plane its digits, lowest first. An element is its lane's unit times its digits in base 256.
 *
 * The instructions take the weights unsigned, so `bias` is added to each; the offset is what that
 * adds to the lane's sum. */
typedef struct digit_form {
    size_t digits;     /* F16_DIGITS, or 1 for int8, whose unit is 1 */
    size_t span_loads; /* 1, or as many as there are planes */
    size_t span_depth, span_bytes;
    int32_t bias;
    float level;        /* a code's value is this times its level less the bias */
    uint8_t levels[16]; /* of each code */
} digit_form;

/* How both operands become the words of a dot_unit. */
typedef struct word_form {
    word_format format;
    size_t planes;    /* of X */
    uint8_t row_bias; /* of W */
} word_form;

typedef struct qgemm_loops {
    size_t vector_bytes;

    /* Puts whole steps of X into the order in which these two decode W. */
    void (*reorder)(ktune_dtype type, float *x, size_t depth);
    void (*decode)(const strip *w, float *out_weights, size_t step);
    void (*add_floats)(const strip *w, const float *x, size_t x_step, const piece *piece);

    /* Whole steps of words: from a row of X that is in that order, and from W without its scales.
     */
    void (*x_to_words)(const word_form *form, const float *x, size_t depth, char *out_words);
    void (*w_to_words)(const word_form *form, const strip *w, char *out_words, size_t row_bytes);

    /* Reads whole spans of W. With AVX-512 it needs VNNI. */
    void (*add_digits)(const strip *w, const digit_form *form, const char *x, size_t x_step,
                       const piece *piece);
} qgemm_loops;

const qgemm_loops *qgemm_loops_for(isa isa);
