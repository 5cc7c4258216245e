/* Packed tensors in host memory. ktune.h includes this file, and docs/quantization.md has the
 * layouts. No call here needs a device, and one that fails leaves its outputs as they were. */
#include "ktune/ktune.h"

#ifndef KTUNE_QUANTIZE_H
#define KTUNE_QUANTIZE_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Formats ---- */

/* Value i of a word lies at bit i * bits, and each line is padded with zeros to whole words. */
typedef enum ktune_store {
    KTUNE_STORE_WORDS = 0,  /* little-endian words of 32 bits */
    KTUNE_STORE_NATIVE = 1, /* words of one byte */
    KTUNE_STORE_BYTES = 2   /* a byte for each value, row-major whatever the axis */
} ktune_store;

/* A packed tensor's bytes are its values and then its scales, with nothing between. An element is
 * its code's value times its block's scale. With KTUNE_Q8U and KTUNE_Q4U its block's offset is
 * added; the offsets follow the scales, are laid out alike, and count as scales in every call.
 *
 * KTUNE_BINARY and KTUNE_TERNARY are packed flat, lowest bits first, with no padding between rows.
 * They have one scale, and their store and block are left 0. */
typedef struct ktune_packed_format {
    size_t size;
    ktune_dtype dtype;      /* from KTUNE_Q8F on, but for ktune_prepare_weights */
    ktune_dtype scale_type; /* KTUNE_F32, KTUNE_F16 or KTUNE_BF16; 0 means f32 */
    ktune_store store;
    /* The axis that is packed, counted from the innermost. It is swapped with the innermost, in the
     * values and in the grid of scales. */
    size_t axis;
    size_t rank;
    int64_t sizes[KTUNE_MAX_RANK]; /* outermost first, and before the swap */
    /* The sizes of the blocks that share a scale, in the same order. 0 means the whole axis, so all
     * zeros give the tensor one scale. An axis's last block may be short. */
    int64_t block[KTUNE_MAX_RANK];
    /* 0, or for a type with offsets the length of the runs into which each block is cut: 16 to 256,
     * and a power of two. Each has two signed bytes, by which its block's scale and offset are
     * multiplied. They end the values: first the scales' bytes, and then the offsets'. The tensor
     * is a matrix in the default store and axis, with whole blocks of one row. */
    int64_t sub_block;
    ktune_weight_layout layout; /* of dense weights; see ktune_prepare_weights */
} ktune_packed_format;

typedef struct ktune_packed_info {
    size_t size;
    size_t bytes;       /* of the values and the scales */
    size_t value_bytes; /* which is also where the scales begin; they may be unaligned */
    size_t value_count;
    size_t scale_count; /* for ktune_pack and ktune_unpack; with sub-blocks, theirs */
} ktune_packed_info;

KTUNE_API ktune_status ktune_packed_describe(const ktune_packed_format *format,
                                             ktune_packed_info *out_info);

/* ---- Numbers ---- */

/* In all the calls below, arrays are row-major and do not overlap, and every count and length must
 * be the format's. The numbers' type is KTUNE_F32, KTUNE_F16 or KTUNE_BF16.
 *
 * A block's scale is 2 max|x| / (high - low), rounded up to the scales' type. A code is x / scale,
 * rounded to the nearest, ties to even, and clamped to [low, high].
 * With offsets: a block's offset is min(x, 0), rounded down, and its scale spans from there to
 * max(x, 0). Sub-blocks are refused here and by ktune_pack; import.h makes them.
 * KTUNE_BINARY: the bit is 1 where x >= 0, and the scale is mean|x|.
 * KTUNE_TERNARY: 0 where |x| <= 0.7 mean|x|, and the scale is mean|x| of the rest, or 1.
 *
 * A number that is not finite is refused, and so is a scale that its type can't hold.
 *
 * For a million numbers or more, these two start threads, which end before they return. */
KTUNE_API ktune_status ktune_quantize(const ktune_packed_format *format, ktune_dtype type,
                                      const void *numbers, size_t count, void *out_packed,
                                      size_t bytes);
KTUNE_API ktune_status ktune_dequantize(const ktune_packed_format *format, const void *packed,
                                        size_t bytes, ktune_dtype type, void *out_numbers,
                                        size_t count);

/* ---- Codes ---- */

/* A code takes a byte: an int8_t for an integer type, and for any other its bits. A ternary code is
 * 0 for -1, 1 for 0 and 2 for +1; 3 reads as 0. A code outside its type's range is refused, and so
 * is a scale that is not finite in its type. Scales are rounded to the nearest. */
KTUNE_API ktune_status ktune_pack(const ktune_packed_format *format, const void *codes,
                                  size_t count, const float *scales, size_t scale_count,
                                  void *out_packed, size_t bytes);
KTUNE_API ktune_status ktune_unpack(const ktune_packed_format *format, const void *packed,
                                    size_t bytes, void *out_codes, size_t count, float *out_scales,
                                    size_t scale_count);

#ifdef __cplusplus
}
#endif

#endif
