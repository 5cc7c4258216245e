/* Turns i8 into the words of a dot_unit. Zeros stand for whatever lies outside a matrix. */
#pragma once

#include "kernels/common/cpu/dots/unit.h"

/* Its rows are `step` bytes apart. */
typedef struct byte_matrix {
    const int8_t *data;
    size_t rows, columns, step;
} byte_matrix;

typedef struct word_loops {
    word_format format;
    /* Rows of `words`, from rows that run along k. */
    void (*to_rows)(char *to, size_t row_bytes, size_t words, byte_matrix from, uint8_t bias);
    /* Panels of `words`, from a matrix that has a row for each step of k. */
    void (*to_panels)(char *panels, size_t panel_bytes, size_t words, byte_matrix from);
} word_loops;
