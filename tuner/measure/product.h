/* ktune_matmul against plain loops. The inputs are small integers, so every type is exact, and what
 * must be neither read nor written is NaN. */
#pragma once

#include "tuner/measure/arrays.h"
#include "tuner/measure/progress.h"

enum { FACTOR_A, FACTOR_B, RESULT, TENSORS };
enum { PRODUCT_ROOM = 8192, PRODUCT_LAYOUTS = LAYOUTS * LAYOUTS * OVERLAPPING };

typedef struct product {
    const char *a, *b, *c; /* their sizes */
    layout layouts[TENSORS];
} product;

typedef struct product_bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[TENSORS];
    ktune_matmul_desc desc;
    array arrays[TENSORS];
    double values[TENSORS][PRODUCT_ROOM]; /* the factors, and the right result */
} product_bench;

/* The bench needs its device and its queue. */
ktune_status product_create_buffers(product_bench *bench);

/* Sets up, multiplies and verifies. A wrong result is KTUNE_DRIVER_ERROR. */
ktune_status product_try(product_bench *bench, const product *product, bool by_plan);
ktune_status product_set_up(product_bench *bench, const product *product);
ktune_status product_launch_once(product_bench *bench, ktune_plan *plan,
                                 const ktune_buffer *buffers);
ktune_status product_verify(product_bench *bench);

/* Every pair of ranks, with sizes of 0 and 1 too. */
extern const product edge_products[];
extern const size_t edge_product_count;

/* Tries an edge product in `count` of the PRODUCT_LAYOUTS, which differ from product to product. */
ktune_status product_check(product_bench *bench, size_t index, size_t count, progress *progress);
