/* Puts weights on a device, in the layout that it multiplies fastest. */
#include <stdlib.h>

#include "runtime/calls/dense_weights.h"
#include "runtime/objects.h"
#include "runtime/packed/layout.h"

/* Bits are moved as they are, so even a code that ktune_pack would refuse keeps its value. */
static void repack(const packed_layout *from, const uint8_t *packed, const packed_layout *to,
                   uint8_t *out_packed)
{
    size_t k = from->sizes[1], scale_size = dtypes[from->scale_type].size;
    for (packed_run run = {0}; packed_next_run(from, &run);) {
        uint8_t codes[RUN_LENGTH];
        packed_read_codes(from, &run, packed, codes);
        run.bit = (run.first / k * to->slot_steps[0] + run.first % k) * to->slot_bits;
        run.bit_step = to->slot_bits;
        packed_write_codes(to, &run, codes, out_packed);
    }
    for (size_t block = 0; block < to->scale_count; block++) {
        size_t own = block % to->block_count; /* offsets follow the scales */
        size_t place = block - own + own / to->grid[1] * from->scale_steps[0] +
                       own % to->grid[1] * from->scale_steps[1];
        memcpy(out_packed + to->value_bytes + block * scale_size,
               packed + from->value_bytes + place * scale_size, scale_size);
    }
}

static ktune_status upload(ktune_queue *queue, const void *packed, size_t bytes,
                           ktune_buffer *out_buffer)
{
    TRY(ktune_buffer_create(queue->device, bytes, out_buffer));
    return ktune_buffer_write(queue, *out_buffer, packed, bytes);
}

static ktune_status upload_repacked(ktune_queue *queue, const packed_layout *from,
                                    const void *packed, const packed_layout *to,
                                    ktune_buffer *out_buffer)
{
    uint8_t *repacked = calloc(to->bytes + 1, 1);
    if (!repacked)
        return out_of_memory();
    repack(from, packed, to, repacked);
    ktune_status status = upload(queue, repacked, to->bytes, out_buffer);
    free(repacked);
    return status;
}

/* Every backend's fast variants read rows that are packed along k. */
static ktune_status prepare_packed(ktune_queue *queue, ktune_packed_format *format,
                                   const void *packed, size_t *bytes, ktune_buffer *out_buffer)
{
    packed_layout from, to;
    TRY(packed_layout_of(format, &from));
    TRY(packed_check_array("bytes", packed, *bytes, from.bytes));
    if (format->rank != 2)
        return fail(KTUNE_INVALID, "the weights have rank %zu; they must be [n, k]", format->rank);
    TRY(ktune_supports(queue->device, "qgemm", format->dtype));

    bool is_ready = format->axis == 0 && format->store == KTUNE_STORE_WORDS;
    *format = (ktune_packed_format){.size = sizeof *format,
                                    .dtype = from.dtype,
                                    .scale_type = from.scale_type,
                                    .rank = 2,
                                    .sizes = {format->sizes[0], format->sizes[1]},
                                    .block = {format->block[0], format->block[1]},
                                    .sub_block = from.sub_blocks ? (int64_t)from.block[1] : 0};
    TRY(packed_layout_of(format, &to));
    *bytes = to.bytes;
    return is_ready ? upload(queue, packed, from.bytes, out_buffer)
                    : upload_repacked(queue, &from, packed, &to, out_buffer);
}

static ktune_status prepare_dense(ktune_queue *queue, ktune_packed_format *format,
                                  const void *weights, size_t *bytes, ktune_buffer *out_buffer)
{
    blob arranged = {0};
    TRY(ktune_supports(queue->device, "gemm", format->dtype));
    TRY(arrange_dense_weights(queue->device, format, weights, *bytes, &arranged));
    *bytes = arranged.data ? arranged.size : *bytes;
    ktune_status status =
        upload(queue, arranged.data ? arranged.data : weights, *bytes, out_buffer);
    blob_free(&arranged);
    return status;
}

ktune_status ktune_prepare_weights(ktune_queue *queue, const ktune_packed_format *format,
                                   const void *packed, size_t bytes,
                                   ktune_packed_format *out_format, ktune_buffer *out_buffer,
                                   size_t *out_bytes)
{
    REQUIRE(queue);
    REQUIRE(format);
    REQUIRE(out_format);
    REQUIRE(out_buffer);
    REQUIRE(out_bytes);
    *out_buffer = (ktune_buffer){0};
    ktune_packed_format own;
    TRY(READ_DESC(ktune_packed_format, block, format, &own));
    own.size = sizeof own;
    if (own.dtype >= KTUNE_I8 && own.dtype <= KTUNE_U64)
        return fail(
            KTUNE_INVALID,
            "weights of %s can't be prepared; use a float type, or a packed one such as q8f",
            dtypes[own.dtype].name);
    bool is_dense = own.dtype >= KTUNE_F32 && own.dtype <= KTUNE_BF16;
    ktune_status status =
        (is_dense ? prepare_dense : prepare_packed)(queue, &own, packed, &bytes, out_buffer);
    if (status == KTUNE_OK && own.layout && out_format->size < sizeof own)
        status = fail(KTUNE_INVALID, "out_format->size is %zu, which leaves out the layout",
                      out_format->size);
    if (status == KTUNE_OK)
        status = write_sized("ktune_packed_format", out_format, &own, sizeof own);
    *out_bytes = bytes;
    if (status != KTUNE_OK) {
        ktune_buffer_destroy(queue->device, *out_buffer);
        *out_buffer = (ktune_buffer){0};
    }
    return status;
}
