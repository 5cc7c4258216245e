# The matrix units of Ampere and later GPUs.
name: mma
base: [base.yaml, tiled.yaml]
source: mma.cu

params:
  WARPS_N: [1, 2, 4]
  WARPS: [4, 8]
  # The depth of a warp's turn, unless that would leave a stage too large.
  TURN: [128, 256]

default: {WARPS_N: 2, WARPS: 4, TURN: 256}
untuned:
  WARPS_N: 4 if n >= 128 * device.compute_units else 2
  WARPS: 8 if k >= 8192 and n < 64 * device.compute_units and m <= 16 else 4

defines:
  THREADS: 32 * WARPS
  WARPS_K: WARPS // WARPS_N
  STRIPS: 2
  BLOCK_M: 8 if m <= 8 else 16 if m <= 16 else 32 if m <= 32 else 64
  BLOCK_N: 16 * STRIPS * WARPS_N
  BLOCK_K: WARPS_K * (128 if DTYPE_WIDTH == 8 or m > 16 else TURN)
  # The activations that go with a word of codes.
  WORD_BYTES: 32 // DTYPE_WIDTH * ACT_BYTES
  X_PADDING: 4 * WORD_BYTES if WORD_BYTES <= 16 else 16
  STAGE_BYTES: >-
    BLOCK_N * (BLOCK_K * DTYPE_WIDTH // 8 + 16) + BLOCK_M * (BLOCK_K * ACT_BYTES + X_PADDING)
  STAGES: 3 if 3 * STAGE_BYTES + SHEETS_BYTES <= device.shared_memory else 2
  RING_BYTES: STAGES * STAGE_BYTES
  SHARED_BYTES: max(RING_BYTES + SHEETS_BYTES, SUMS_BYTES)
  RESIDENT: device.shared_memory // SHARED_BYTES
  FILL: 0
  # A cluster cuts k until there are FILL blocks for each compute unit, but not into thin slices.
  # Clusters of more than two leave up to a sixth of the device unused.
  WANTED: FILL * device.compute_units // TILES
  FITTING: max(2, RESIDENT * device.compute_units * 5 // 6 // TILES)
  CLUSTER: max(1, min(8, WANTED, FITTING, k // (2 * BLOCK_K)))

constraints:
  - narrow codes and at most 16 rows: TURN == 256 or DTYPE_WIDTH < 8 and m <= 16
  - BLOCK_N >= BLOCK_M and WARPS_K <= 4
