# Hopper's matrix units.
name: wgmma
base: [base.yaml, tiled.yaml, ../../common/cuda/cuts.yaml]
source: wgmma.cu
requires: [sm90]

params:
  # The most rows of X in a tile.
  HEIGHT: [64, 96, 128, 160, 192]
  # Of 16 rows of W, for each warp.
  STRIPS: [1, 2]

default: {HEIGHT: 128, STRIPS: 1}

defines:
  THREADS: 384
  WARPS_K: 1
  WARPGROUPS: 2
  BLOCK_M: max(1, ceil(m / max(1, ceil(m / HEIGHT)) / 16)) * 16
  WIDTH: BLOCK_M
  BLOCK_N: 128 * STRIPS
  BLOCK_K: 128 if BLOCK_M > 32 or DTYPE_WIDTH == 8 else 256
  ROW_BYTES: BLOCK_K * DTYPE_WIDTH // 8
  RESIDENT: 2 if BLOCK_M <= 32 and STRIPS == 1 else 1
  STEPS: ceil(k / BLOCK_K)
  OVERHEAD: 3
  # What each of RESIDENT blocks has for its ring. The device keeps 1 KiB for each.
  BARRIER_BYTES: 128
  ROOM: (device.shared_memory + 1024) // RESIDENT - 1024 - SHEETS_BYTES - BARRIER_BYTES
  STAGE_BYTES: BLOCK_M * BLOCK_K * ACT_BYTES + BLOCK_N * ROW_BYTES
  STAGES: min(8, SHEET_STEPS + 1, ROOM // STAGE_BYTES)
  RING_BYTES: STAGES * STAGE_BYTES
  SHARED_BYTES: max(RING_BYTES + SHEETS_BYTES, SUMS_BYTES) + BARRIER_BYTES

constraints:
  - more rows, for so high a tile: HEIGHT == 128 or m > max(64, HEIGHT - 32)
  - registers for its sums: BLOCK_M * (STRIPS + BLOCKWISE) <= 384
  - shared memory for two stages: STAGES >= 2
  # A thin Y is for mma, unless it is very wide.
  - over 16 rows, or over 8 very wide ones: m > 16 or m > 8 and TILES > device.compute_units

args:
  - name: x_map
    type: u8
    of: x
    tensor_map:
      dims: [k * ACT_BYTES, m, 1]
      box: [128, BLOCK_M, 1]
      swizzle: 128
  - name: w_map
    type: u8
    of: values
    tensor_map:
      dims: [k * DTYPE_WIDTH // 8, n, 1]
      box: [ROW_BYTES, BLOCK_N, 1]
      swizzle: ROW_BYTES
