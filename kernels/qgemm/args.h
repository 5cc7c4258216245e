/* The positions of qgemm's sizes and arguments, in the order of qgemm.yaml. */
#pragma once

enum qgemm_size {
    QGEMM_SIZE_M,
    QGEMM_SIZE_N,
    QGEMM_SIZE_K,
    QGEMM_SIZE_BLOCK_K,
    QGEMM_SIZE_BLOCK_N,
    QGEMM_SIZE_AXIS,
    QGEMM_SIZE_STORE,
    QGEMM_SIZE_SCALE_TYPE,
    QGEMM_SIZE_ACT,
    QGEMM_SIZE_BIAS,
    QGEMM_SIZE_RELU,
    QGEMM_SIZE_F32_RESULT
};

/* The values of the sizes that are a choice of words. */
enum qgemm_store { QGEMM_STORE_WORDS, QGEMM_STORE_NATIVE, QGEMM_STORE_BYTES };
enum qgemm_scale_type { QGEMM_SCALE_F16, QGEMM_SCALE_F32, QGEMM_SCALE_BF16 };
enum qgemm_act { QGEMM_ACT_F16, QGEMM_ACT_F32, QGEMM_ACT_I8 };

/* All are u32, but for the six buffers. Each of those is aligned to its element at least. */
enum qgemm_arg {
    QGEMM_M,
    QGEMM_N,
    QGEMM_K,
    QGEMM_SLOT_BITS,
    QGEMM_ROW_STEP,
    QGEMM_DEPTH_STEP,
    QGEMM_BLOCK_N, /* never 0, unlike the size */
    QGEMM_BLOCK_K,
    QGEMM_SCALE_ROW_STEP,
    QGEMM_SCALE_DEPTH_STEP,
    QGEMM_ACT,
    QGEMM_HAS_BIAS,
    QGEMM_RELU,
    QGEMM_X,
    QGEMM_VALUES,
    QGEMM_SCALES,
    QGEMM_Y,
    QGEMM_BIAS,
    QGEMM_X_SCALES,
    QGEMM_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
