/* The positions of quantize_rows's arguments, in the order of quantize_rows.yaml. Its sizes have
 * the positions of the scalars. */
#pragma once

enum quantize_arg {
    QUANTIZE_M,
    QUANTIZE_K,
    QUANTIZE_X,
    QUANTIZE_CODES,
    QUANTIZE_SCALES,
    QUANTIZE_ARG_COUNT /* a variant's own arguments follow */
};
