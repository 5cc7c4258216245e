/* Lays dense weights out for gemm and conv2d, on the host. */
#pragma once

#include "backends/support/text.h"
#include "ktune/ktune.h"

/* Sets the format's layout to the best that the device has. A plain one needs no `out_bytes`. */
ktune_status arrange_dense_weights(ktune_device *device, ktune_packed_format *format,
                                   const void *weights, size_t bytes, blob *out_bytes);
