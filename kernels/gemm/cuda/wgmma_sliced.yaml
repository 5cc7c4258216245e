# Hopper's matrix units, for a C that is small or thin.
name: wgmma_sliced
base: [../../common/portable/product/partials.yaml, base.yaml, pipeline.yaml]

params:
  WARPGROUPS: [1, 2]
  BLOCK_N: [64, 128]
  # The blocks that fit on a compute unit.
  RESIDENT: [1, 2]
  FILL: [0, 1, 2]

default: {WARPGROUPS: 1, BLOCK_N: 64, RESIDENT: 2, FILL: 1}

defines:
  # A transposed A comes in panels of 64 lines.
  BLOCK_M: 32 if m <= 32 and not trans_a else 64 * WARPGROUPS
  LARGEST_CLUSTER: 8
  SHARERS: 1
  MAPS_C: 0
  STAGES: min(8, ROOM // STAGE_BYTES)
  SHARED_BYTES: max(STAGES * STAGE_BYTES, SUMS_BYTES) + BARRIER_BYTES

constraints:
  - FILL <= RESIDENT
  - over 64 rows: WARPGROUPS == 1 or m > 64
  # Among more tiles than this, blocks that stay are faster.
  - a small or thin C: TILES <= 2 * device.compute_units or min(m, n) <= 64
  - a deep product with few tiles, to cut into slices: FILL == 1 or HAS_ROOM_TO_CUT

launches:
  - source: wgmma_sliced.cu
    workgroup: [THREADS]
    groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * SLICES]
    dynamic_shared: SHARED_BYTES
  - ../../common/portable/product/sum_partials.yaml
