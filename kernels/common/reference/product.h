/* A batch of matrix products in f64, for the references on the host.
 *
 * Needs: a reference_product, which says where the operands lie.
 * Gives: the two halves of a host_reference. A part is a square tile of one C. */
#pragma once

#include "kernels/common/epilogue/reference.h"

/* An element lies at matrix * matrix_step + row * row_step + column * column_step of `arg`. */
typedef struct reference_matrix {
    size_t arg, matrix_step, row_step, column_step;
} reference_matrix;

/* C[m,n] = alpha A[m,k] B[k,n] + beta C, and then the epilogue, whose bias runs along a row. */
typedef struct reference_product {
    size_t m, n, k, batch;
    reference_matrix a, b, c;
    double alpha, beta;
    reference_epilogue epilogue;
    bool b_in_panels; /* as kernels/engine/panels.h has them, whatever its steps */
    bool is_exact;    /* its sums are of integers, so only a product with an alpha other than 1 is
                         rounded */
} reference_product;

size_t count_product_parts(const reference_job *job, reference_product product);
void compute_product_part(const reference_job *job, reference_product product, size_t part);

/* Defines a host_reference from a function that gives a job's product. */
#define PRODUCT_REFERENCE(name, product_of)                         \
    static size_t count_parts(const reference_job *job)             \
    {                                                               \
        return count_product_parts(job, product_of(job));           \
    }                                                               \
    static void compute_part(const reference_job *job, size_t part) \
    {                                                               \
        compute_product_part(job, product_of(job), part);           \
    }                                                               \
    const host_reference name = {count_parts, compute_part}
