/* Where a packed tensor keeps each code and each scale. */
#pragma once

#include "backends/dtype.h"

/* Sizes, blocks and steps are in the format's order of axes, before the swap. */
typedef struct packed_layout {
    ktune_dtype dtype, scale_type;
    size_t rank;
    size_t slot_bits; /* that a code has to itself */
    size_t sizes[KTUNE_MAX_RANK], block[KTUNE_MAX_RANK], grid[KTUNE_MAX_RANK];
    size_t slot_steps[KTUNE_MAX_RANK], scale_steps[KTUNE_MAX_RANK];
    size_t value_count, value_bytes, bytes;
    size_t block_count, scale_count; /* the second counts offsets too */
    /* How many there are to a block, or 0. `block` and `grid` are then theirs, and their
     * multipliers begin at `code_bytes`. */
    size_t sub_blocks, code_bytes;
} packed_layout;

/* Checks a caller's format. */
ktune_status packed_layout_of(const ktune_packed_format *format, packed_layout *out_layout);

/* Checks that a caller's array has the expected length. An empty one may be NULL. */
ktune_status packed_check_array(const char *units, const void *array, size_t length,
                                size_t expected);

static inline bool is_bitnet(ktune_dtype type)
{
    return dtypes[type].coding >= CODING_BINARY;
}

static inline bool is_integer_code(ktune_dtype type)
{
    return dtypes[type].coding == CODING_INTEGER;
}

enum { RUN_LENGTH = 256 };

/* Neighbours along the innermost axis. Elements and blocks are numbered row-major. The first lies
 * in `block`, with `in_block` of them; the next blocks have `block_width` each. */
typedef struct packed_run {
    size_t first, count;
    size_t bit, bit_step;
    size_t block, in_block, block_width;
    size_t visited; /* the runs so far; starts at 0 */
} packed_run;

size_t packed_run_count(const packed_layout *layout);

/* Groups of so many runs share no byte of codes with each other. */
size_t packed_run_group(const packed_layout *layout);

/* Moves to the next run, in an order that suits the caches. False after the last. */
bool packed_next_run(const packed_layout *layout, packed_run *run);

/* A code is a byte here, as in ktune_pack. Writing needs values that were cleared beforehand. */
void packed_write_codes(const packed_layout *layout, const packed_run *run, const uint8_t *codes,
                        uint8_t *packed);
void packed_read_codes(const packed_layout *layout, const packed_run *run, const uint8_t *packed,
                       uint8_t *out_codes);

/* For calls that make the scales, and so can't have sub-blocks. */
ktune_status packed_check_plain(const packed_layout *layout);

/* Scales are row-major, and then come the offsets. Reading gives those of each sub-block. */
void packed_write_scales(const packed_layout *layout, const float *scales, uint8_t *packed);
void packed_read_scales(const packed_layout *layout, const uint8_t *packed, float *out_scales);
