/* The positions of bitgemm's arguments, in the order of bitgemm.yaml. Its sizes have the positions
 * of the scalars. */
#pragma once

enum bitgemm_arg {
    BITGEMM_M,
    BITGEMM_N,
    BITGEMM_K,
    BITGEMM_TRANS_B,
    BITGEMM_A,
    BITGEMM_B,
    BITGEMM_C,
    BITGEMM_A_SCALE,
    BITGEMM_B_SCALE,
    BITGEMM_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
