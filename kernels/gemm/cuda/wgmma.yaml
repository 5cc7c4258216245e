# Hopper's matrix units, for a C that fills the device.
name: wgmma
base: [../../common/portable/product/partials.yaml, base.yaml, pipeline.yaml]

params:
  # Many sizes, so that some number of tiles comes close to a multiple of the compute units.
  BLOCK_M: [64, 128, 192, 256]
  BLOCK_N: [64, 128, 192, 256]
  # The blocks that share a tile of B.
  SHARERS: [1, 2]

default: {BLOCK_M: 128, BLOCK_N: 256, SHARERS: 2}

defines:
  RESIDENT: 1
  FILL: 0
  LARGEST_CLUSTER: 1
  CLUSTER: SHARERS
  SLICES: 1
  MAPS_C: ALIGNMENT_C == 16
  # A tile of C waits in shared memory for TMA. Half of it does, if that gains a fourth stage.
  STAGES_BY_WHOLE: min(8, (ROOM - BLOCK_M * BLOCK_N * 2) // STAGE_BYTES)
  STAGES_BY_HALF: min(4, (ROOM - BLOCK_M * max(BLOCK_N, 128)) // STAGE_BYTES)
  STAGES: max(STAGES_BY_WHOLE, STAGES_BY_HALF)
  SLOTS: min(BLOCK_N * OUT_BYTES, (ROOM - STAGES * STAGE_BYTES) // BLOCK_M) // 128
  SHARED_BYTES: STAGES * STAGE_BYTES + SLOTS * BLOCK_M * 128 + BARRIER_BYTES
  STACKS: batch * ceil(m / (BLOCK_M * SHARERS)) * ceil(n / BLOCK_N)
  BLOCKS: SHARERS * min(STACKS, device.compute_units // SHARERS)

constraints:
  - fewer tiles: STACKS < 2 ** 31
  # Smaller tiles are for wgmma_sliced, and too small to repay a cluster.
  - BLOCK_M * BLOCK_N >= SHARERS * 128 * 64
  # A deep product with fewer tiles is better cut into slices.
  - enough tiles to fill the device, or a shallow product:
      4 * TILES >= device.compute_units or k < 1024

tiles: [n / BLOCK_N, m / (BLOCK_M * SHARERS), batch * SHARERS]

launches:
  - {source: wgmma.cu, workgroup: [THREADS], groups: [BLOCKS], dynamic_shared: SHARED_BYTES}
