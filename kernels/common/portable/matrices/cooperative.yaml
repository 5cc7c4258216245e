# Halves on the matrix units, through the dialect's fragments. A device that has none gets one small
# block, which is never its default.
#
# Needs: GEMM's sizes and arguments, or defines and constants that stand for them.
# Gives: a whole variant.
name: cooperative
base: [../product/partials.yaml, ../product/split_k.yaml]

params:
  # What a workgroup computes, and the depth that it takes in a round.
  BLOCK_M: [32, 64, 128, 256]
  BLOCK_N: [32, 64, 128, 256]
  BLOCK_K: [32, 64]
  FILL: [0, 2]

default: {BLOCK_M: 128, BLOCK_N: 128, BLOCK_K: 32, FILL: 2}
by_default: HAS_UNITS
untuned:
  BLOCK_M: 32 if SIZE_M <= 32 or not HAS_UNITS else 128 if IS_LARGE and SIZE_M > 64 else 64
  BLOCK_N: 32 if not HAS_UNITS else 128 if IS_LARGE and SIZE_N > 64 else 64
  BLOCK_K: 64 if BLOCK_M <= 64 and SIZE_K >= 64 else 32

defines:
  HAS_UNITS: device.matrix_m > 0
  IS_LARGE: SIZE_BATCH * SIZE_M * SIZE_N >= 2 ** 20
  FRAGMENT_BF16: DTYPE == 'bf16'
  # What a team computes.
  PATCH_M: min(BLOCK_M // 2, 64)
  PATCH_N: min(BLOCK_N // 2, 64)
  MATRIX_M: device.matrix_m or 8
  MATRIX_N: device.matrix_n or 8
  MATRIX_K: device.matrix_k or 8
  SUBGROUP: device.subgroup_size if HAS_UNITS else 32
  SUBGROUPS: (BLOCK_M // PATCH_M) * (BLOCK_N // PATCH_N)
  THREADS: SUBGROUPS * SUBGROUP
  TILES_SIZE: max(SIZE_A + SIZE_B, SUBGROUPS * MATRIX_M * PITCH_C)
  # In shared memory, in vectors of eight halves; see tiles.kc.
  TILE_K: BLOCK_K
  PITCH_A: (BLOCK_M if TRANS_A else TILE_K) // 8 + 1
  PITCH_B: (TILE_K if TRANS_B else BLOCK_N) // 8 + 1
  SIZE_A: PITCH_A * (TILE_K if TRANS_A else BLOCK_M)
  SIZE_B: PITCH_B * (BLOCK_N if TRANS_B else TILE_K)
  # And in vectors of four sums.
  PITCH_C: PATCH_N // 4 + 1
  # Vectors need every row to begin on a multiple of 16 bytes, and to end on one.
  VECTOR_A: align(a) >= 16 and A_COLUMNS % 8 == lda % 8 == 0 and (batch <= 1 or stride_a % 8 == 0)
  VECTOR_B: align(b) >= 16 and B_COLUMNS % 8 == ldb % 8 == 0 and (batch <= 1 or stride_b % 8 == 0)
  LEAST_SLICE: 128

constraints:
  - matrix units, for so large a block: HAS_UNITS or BLOCK_M + BLOCK_N <= 96 and BLOCK_K <= 64 and BLOCK_M == 32
  - a product as deep as its block: SIZE_K >= BLOCK_K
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
    shared: [{name: tiles, type: u32x4, size: TILES_SIZE}]
  - ../product/sum_partials.yaml
