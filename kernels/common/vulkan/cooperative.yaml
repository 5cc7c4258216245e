# f16 on the matrix units, through Vulkan's cooperative matrices in the shape that the device lists.
#
# Needs: GEMM's sizes and arguments, or defines and constants that stand for them.
# Gives: a whole variant.
name: cooperative
base: [../portable/product/partials.yaml, ../portable/product/split_k.yaml]
when: DTYPE == 'f16'
requires: [narrow_storage, f16_matrices, matrix_glsl]

params:
  # What a workgroup computes, and the depth that it takes in a round.
  BLOCK_M: [32, 64, 128, 256]
  BLOCK_N: [32, 64, 128, 256]
  BLOCK_K: [32, 64]
  FILL: [0, 2]

default: {BLOCK_M: 128, BLOCK_N: 128, BLOCK_K: 32, FILL: 2}

defines:
  # What a subgroup computes.
  PATCH_M: min(BLOCK_M // 2, 64)
  PATCH_N: min(BLOCK_N // 2, 64)
  MATRIX_M: device.matrix_m
  MATRIX_N: device.matrix_n
  MATRIX_K: device.matrix_k
  SUBGROUP: device.subgroup_size
  SUBGROUPS: (BLOCK_M // PATCH_M) * (BLOCK_N // PATCH_N)
  THREADS: SUBGROUPS * SUBGROUP
  # In shared memory, in vectors of eight halves; see tiles.kc.
  PITCH_A: (BLOCK_M if trans_a else BLOCK_K) // 8 + 1
  PITCH_B: (BLOCK_K if trans_b else BLOCK_N) // 8 + 1
  SIZE_A: PITCH_A * (BLOCK_K if trans_a else BLOCK_M)
  SIZE_B: PITCH_B * (BLOCK_N if trans_b else BLOCK_K)
  # And in vectors of four sums.
  PITCH_C: PATCH_N // 4 + 1
  # Vectors need every row to begin on a multiple of 16 bytes, and to end on one.
  VECTOR_A: align(a) >= 16 and A_COLUMNS % 8 == lda % 8 == 0 and (batch <= 1 or stride_a % 8 == 0)
  VECTOR_B: align(b) >= 16 and B_COLUMNS % 8 == ldb % 8 == 0 and (batch <= 1 or stride_b % 8 == 0)
  LEAST_SLICE: 128

constraints:
  - a product as deep as its block: k >= BLOCK_K
  - a patch of whole matrices of this device:
      PATCH_M % MATRIX_M == PATCH_N % MATRIX_N == BLOCK_K % MATRIX_K == 0
  - matrices whose sides are multiples of 8: MATRIX_M % 8 == MATRIX_N % 8 == MATRIX_K % 8 == 0
  - a patch that divides among a subgroup: THREADS % 32 == MATRIX_M * PATCH_N // 4 % SUBGROUP == 0
  - max(BLOCK_M, BLOCK_N) <= 4 * min(BLOCK_M, BLOCK_N)
  # Registers: a thread's sums, a workgroup's, and the tiles that are on their way.
  - more registers for its sums: PATCH_M * PATCH_N <= 128 * SUBGROUP
  - BLOCK_M * BLOCK_N <= 128 * 256
  - (BLOCK_M + BLOCK_N) * BLOCK_K <= 192 * 64

launches:
  - source: cooperative.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared:
      - {name: tiles, type: u32x4, size: "max(SIZE_A + SIZE_B, SUBGROUPS * MATRIX_M * PITCH_C)"}
  - ../portable/product/sum_partials.yaml
