# Activations of 16 bits on the matrix units, through the dialect's fragments. Each variant defines
# FRAGMENT_BF16.
name: cooperative
base: ../common/portable/matrices/cooperative.yaml

params:
  BLOCK_M: [16, 32, 64, 128, 256]
  BLOCK_N: [64, 128]
  BLOCK_K: [32, 64, 128]
  FILL: [4]

default: {BLOCK_M: 32, BLOCK_N: 128, BLOCK_K: 64, FILL: 4}
untuned:
  BLOCK_M: 32 if 16 < m <= 32 or not HAS_UNITS else 16 if m <= 16 else 64
  BLOCK_N: 128 if 16 < m <= 32 and HAS_UNITS else 64
  BLOCK_K: 64

defines:
  # What GEMM's manifests need.
  batch: 1
  trans_a: 0
  trans_b: 1
  # A thread holds two sets of sums.
  PATCH_M: min(BLOCK_M, 32)
  PATCH_N: BLOCK_N // (4 if BLOCK_M <= 32 else 2)
  # Tiles begin on multiples of this, and no run may cross from one block into the next.
  RUN_DEPTH: BLOCK_K if ROW_IS_BLOCK else min(BLOCK_K, SCALE_DEPTH & -SCALE_DEPTH, k & -k)
  SCALES_SIZE: 2 * BLOCK_K // RUN_DEPTH * BLOCK_N // 4
  SCALE_IS_F16: scale_type.f16
  SCALE_IS_F32: scale_type.f32
  VECTOR_A: 1
  VECTOR_B: 1
  VECTOR_OUT: min(align(y), align(residual)) >= 16 and n % 4 == 0

constraints:
  - activations of its type, and rows and blocks of whole, aligned packs:
      IN_PACKS and (act.bf16 if FRAGMENT_BF16 else act.f16) and RUN_DEPTH % MATRIX_K == 0
  # With fewer rows, the matrices are mostly padding.
  - over 4 rows: m > 4
  - enough rows to half fill its block: BLOCK_M <= max(32, 2 * m - 1)
  - wider codes, for so shallow a block: BLOCK_K >= PACK
  # The rest never win.
  - at most 32 rows: BLOCK_M >= 32 or m <= 32
  - BLOCK_K > 32 or BLOCK_M >= 128

launches:
  - source: cooperative.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS]
    shared:
      - {name: tiles, type: u32x4, size: TILES_SIZE}
      - {name: run_scales, type: u32x4, size: SCALES_SIZE + DTYPE_HAS_OFFSETS * (SCALES_SIZE + 8)}
  - sum_partials.yaml
