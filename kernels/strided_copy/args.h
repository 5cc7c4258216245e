/* The positions of strided_copy's arguments, in the order of strided_copy.yaml. Its sizes have the
 * positions of the scalars. */
#pragma once

enum { COPY_AXES = 3 }; /* the batch, the rows and the columns */

enum copy_arg {
    COPY_SIZES = 0,
    COPY_IN_STRIDES = COPY_SIZES + COPY_AXES,
    COPY_OUT_STRIDES = COPY_IN_STRIDES + COPY_AXES,
    COPY_SOURCE = COPY_OUT_STRIDES + COPY_AXES,
    COPY_COPY,
    COPY_ELEMENT_BYTES /* the host variant's own */
};
