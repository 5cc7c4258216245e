/* A product on a dot_unit. One operand gives the rows of the sums, and is read a strip at a time.
 * The other gives their columns, and is packed into panels. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/dots/unit.h"
#include "kernels/common/cpu/product/micro_kernels.h"

/* Some rows or columns of one product of the batch, and whole steps of their words. The last step
 * may reach beyond k, where both operands must give zeros. */
typedef struct dot_range {
    size_t item, first, count, word, words;
} dot_range;

/* Room for two strips, whose rows are row_bytes apart, and a hint. */
typedef struct strip_room {
    char *memory;
    size_t row_bytes;
    dot_range next; /* that the thread will probably want */
    size_t turns;   /* that the unit will take over this strip */
} strip_room;

typedef struct dot_product {
    const dot_unit *unit;
    const micro_kernels *kernels;
    word_format format;
    size_t batch, rows, columns, words, planes;
    size_t padding; /* the words beyond k */
    output c;
    size_t c_stride;
    bool c_is_transposed; /* it has a row for each column of the sums */
    bool sums_are_i32;    /* and are copied as they are, to a C whose type is given as f32 */

    const void *operands;
    /* Sets the strip's rows and row_bytes, and perhaps its scales, block_words and upcoming_rows.
     * In the first pass it may also start the sums, and then sets `accumulate`. */
    void (*find_rows)(const void *operands, dot_range range, const strip_room *room,
                      dot_strip *strip);
    void (*pack)(const void *operands, dot_range range, char *panels, size_t panel_bytes);
    bool columns_run_along_k;
    const char *panels; /* all of them, each with all of its words, in place of `pack`; or NULL */
} dot_product;

/* The sizes are upper limits, in whole strips, tiles and steps. */
typedef struct dot_blocking {
    size_t threads;
    size_t rows, columns, words; /* of a job, and of one pass over its sums */
    size_t slab_columns;         /* that the team packs for all jobs; for 0, each packs its own */
    void *workspace;
} dot_blocking;

/* From the arguments of dots.yaml. */
#define DOT_BLOCKING(KERNEL, args)                                                     \
    ((dot_blocking){(args)[KERNEL##_DOT_THREADS].u32, (args)[KERNEL##_JOB_ROWS].u32,   \
                    (args)[KERNEL##_JOB_COLUMNS].u32, (args)[KERNEL##_PASS_WORDS].u32, \
                    (args)[KERNEL##_SLAB_COLUMNS].u32,                                 \
                    host_pointer((args)[KERNEL##_DOT_ROOM].buffer)})

/* No size is 0. */
void multiply_dots(const host_call *call, const dot_product *problem, dot_blocking blocks);
