/* The matrices that the examples multiply. Their elements are small integers, so the product is
 * exact. */
#pragma once

#include "must.h"

enum { SIZE = 256 };

typedef struct product {
    float a[SIZE][SIZE], b[SIZE][SIZE], c[SIZE][SIZE];
} product;

/* For the calls of a driver, whose success is 0. */
#define DRIVER(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

static inline ktune_gemm_desc product_desc(void)
{
    ktune_gemm_desc desc = {sizeof desc, KTUNE_F32};
    desc.m = desc.n = desc.k = SIZE;
    desc.alpha = 1;
    return desc;
}

static inline void product_fill(product *product)
{
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE; j++) {
            product->a[i][j] = (float)((i + 2 * j) % 7 - 3);
            product->b[i][j] = (float)((3 * i + j) % 5 - 2);
        }
    }
}

/* Gives the program's exit status. */
static inline int product_check(const product *product)
{
    int wrong = 0;
    for (int i = 0; i < SIZE; i++) {
        for (int j = 0; j < SIZE; j++) {
            float sum = 0;
            for (int k = 0; k < SIZE; k++)
                sum += product->a[i][k] * product->b[k][j];
            wrong += product->c[i][j] != sum;
        }
    }
    printf("%d of %d elements are wrong\n", wrong, SIZE * SIZE);
    return wrong != 0;
}

/* Multiplies within one buffer that holds the whole struct. */
static inline void product_queue(ktune_queue *queue, void *handle)
{
    ktune_gemm_desc desc = product_desc();
    ktune_buffer a = {handle, offsetof(product, a)}, b = {handle, offsetof(product, b)},
                 c = {handle, offsetof(product, c)};
    must(ktune_gemm(queue, &desc, a, b, c));
}
