/* A buffer's elements from a file: raw and little-endian, or NumPy's .npy. */
#pragma once

#include "kernels/engine/kernel.h"

/* A .npy file may have any order, byte order and type. Its elements come in C order, converted. */
ktune_status data_file_read(data_file source, const char *buffer_name, ktune_dtype type,
                            size_t count, void *out_elements);
