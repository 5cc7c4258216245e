#include "runtime/calls/dense_weights.h"

#include <string.h>

#include "kernels/engine/panels.h"
#include "runtime/objects.h"
#include "runtime/packed/layout.h"

enum { FILTER_RANK = 4, FILTER_SIDE = 3, FILTER_TAPS = FILTER_SIDE * FILTER_SIDE };

static ktune_status check_format(const ktune_packed_format *format, const void *weights,
                                 size_t bytes)
{
    size_t wanted = dtypes[format->dtype].size;
    if (format->rank != 2 && format->rank != FILTER_RANK)
        return fail(KTUNE_INVALID, "the weights have rank %zu; they must be [n, k] or [k, r, s, c]",
                    format->rank);
    for (size_t axis = 0; axis < format->rank; axis++)
        if (format->sizes[axis] < 0 || __builtin_mul_overflow(wanted, format->sizes[axis], &wanted))
            return fail(KTUNE_INVALID, "the weights' sizes are negative or too large");
    bool allows_winograd = format->layout == KTUNE_WEIGHTS_WINOGRAD;
    if (format->layout != KTUNE_WEIGHTS_PLAIN && !allows_winograd)
        return fail(KTUNE_INVALID, "the format's layout is %d; the weights must be plain",
                    format->layout);
    if (allows_winograd && (format->rank != FILTER_RANK || format->sizes[1] != FILTER_SIDE ||
                            format->sizes[2] != FILTER_SIDE))
        return fail(KTUNE_INVALID, "Winograd's transform is for filters of [k, 3, 3, c]");
    return packed_check_array("bytes", weights, bytes, wanted);
}

/* Narrow weights, and so depthwise filters, have faster kernels of their own. */
static ktune_weight_layout choose_layout(ktune_device *device, const ktune_packed_format *format)
{
    const char *kernel = format->rank == 2 ? "gemm_prepared" : "conv2d_prepared";
    if (format->sizes[0] < PANEL_ROWS || format->sizes[format->rank - 1] < PANEL_ROWS ||
        ktune_supports(device, kernel, format->dtype) != KTUNE_OK)
        return KTUNE_WEIGHTS_PLAIN;
    return format->layout == KTUNE_WEIGHTS_WINOGRAD ? format->layout : KTUNE_WEIGHTS_PANELS;
}

static void interleave(const char *from, size_t rows, size_t depth, size_t size, char *to)
{
    size_t row_bytes = depth * size;
    for (size_t row = 0; row < rows; row++, from += row_bytes) {
        char *word = to + panel_index(row, 0, depth, size) * size;
        size_t done = 0;
        for (; done + PANEL_WORD_BYTES <= row_bytes; done += PANEL_WORD_BYTES)
            memcpy(word + done * PANEL_ROWS, from + done, PANEL_WORD_BYTES);
        memcpy(word + done * PANEL_ROWS, from + done, row_bytes - done);
    }
}

/* Lavin and Gray's G, from three numbers to four. */
static void spread(const double *in, size_t in_step, double *out, size_t out_step)
{
    out[0] = in[0];
    out[out_step] = (in[0] + in[in_step] + in[2 * in_step]) / 2;
    out[2 * out_step] = (in[0] - in[in_step] + in[2 * in_step]) / 2;
    out[3 * out_step] = in[2 * in_step];
}

static void transform(const char *from, size_t filters, size_t channels, float *to)
{
    for (size_t i = 0; i < filters * channels; i++) {
        size_t filter = i / channels, channel = i % channels;
        double given[FILTER_TAPS], wide[FILTER_SIDE * WINOGRAD_SIDE], made[WINOGRAD_TAPS];
        for (size_t tap = 0; tap < FILTER_TAPS; tap++) {
            float weight;
            memcpy(&weight,
                   from + ((filter * FILTER_TAPS + tap) * channels + channel) * sizeof weight,
                   sizeof weight);
            given[tap] = weight;
        }
        for (size_t row = 0; row < FILTER_SIDE; row++)
            spread(given + row * FILTER_SIDE, 1, wide + row * WINOGRAD_SIDE, 1);
        for (size_t column = 0; column < WINOGRAD_SIDE; column++)
            spread(wide + column, WINOGRAD_SIDE, made + column, WINOGRAD_SIDE);
        for (size_t tap = 0; tap < WINOGRAD_TAPS; tap++)
            to[panel_index(filter, tap * channels + channel, WINOGRAD_TAPS * channels,
                           sizeof *to)] = (float)made[tap];
    }
}

ktune_status arrange_dense_weights(ktune_device *device, ktune_packed_format *format,
                                   const void *weights, size_t bytes, blob *out_bytes)
{
    TRY(check_format(format, weights, bytes));
    format->layout = choose_layout(device, format);
    if (format->layout == KTUNE_WEIGHTS_PLAIN)
        return KTUNE_OK;
    bool is_winograd = format->layout == KTUNE_WEIGHTS_WINOGRAD;
    size_t size = dtypes[format->dtype].size, rows = (size_t)format->sizes[0];
    size_t depth = is_winograd ? WINOGRAD_TAPS * (size_t)format->sizes[3] : bytes / size / rows;
    TRY(blob_allocate(divide_up(rows, PANEL_ROWS) * panel_elements(depth, size) * size, out_bytes));
    if (is_winograd)
        transform(weights, rows, depth / WINOGRAD_TAPS, (float *)out_bytes->data);
    else
        interleave(weights, rows, depth, size, out_bytes->data);
    return KTUNE_OK;
}
