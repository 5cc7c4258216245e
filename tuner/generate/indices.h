/* Writes the header by which C code finds a built-in kernel's sizes and arguments. For gemm.yaml:
 *
 *   GEMM_SIZE_M, GEMM_SIZE_COUNT     each size's position in a shape
 *   GEMM_ACTIVATION_GELU             the values of a size that is one of some words
 *   GEMM_ALPHA, GEMM_BUFFER_COUNT    each argument's position, also those of its C variants
 *   GEMM_NAME                        a define of the kernel that is a plain integer */
#pragma once

#include <stdio.h>

/* Rejects a manifest in which two variants have one argument's name at different positions. */
void print_indices(FILE *stream, const char *path);
