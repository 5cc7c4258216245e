# Hopper's 1-bit matrix instruction, for a C that fills the device.
name: wgmma
base: [../operands.yaml, ../packed.yaml, base.yaml]
requires: [sm90]

params:
  BLOCK_M: [64, 128]
  BLOCK_N: [128, 256]
  # The blocks that share a tile of B.
  SHARERS: [1, 2]

default: {BLOCK_M: 128, BLOCK_N: 256, SHARERS: 2}

# What pipeline.cuh and boxes.cuh of common/cuda ask for. They count in units of 16 bits.
defines:
  TRANS_A: 0
  TRANS_B: 1
  BLOCK_K: 64
  CLUSTER: SHARERS
  THREADS: 2 * BLOCK_M + 32
  STAGE_BYTES: (BLOCK_M + BLOCK_N) * BLOCK_K * 2
  BARRIER_BYTES: 256
  # More slots would cost the largest tile its fourth stage.
  SLOTS: 2
  SLOT_BYTES: SLOTS * BLOCK_M * 128
  STAGES: min(6, (device.shared_memory - SLOT_BYTES - BARRIER_BYTES) // STAGE_BYTES)
  SHARED_BYTES: STAGES * STAGE_BYTES + SLOT_BYTES + BARRIER_BYTES
  MAPS_C: n % 4 == 0 and align(c) >= 16
  STACKS: ceil(m / (BLOCK_M * SHARERS)) * ceil(n / BLOCK_N)

constraints:
  - a product that is neither empty nor vast: k > 0 and STACKS < 2 ** 31
  # Smaller products are for `mma`.
  - over 64 rows, and enough tiles to fill the device:
      m > 64 and (4 * TILES >= device.compute_units or k < 2048)

args:
  - name: a_map
    type: u16
    of: packed
    tensor_map: {dims: [2 * PITCH, LINES, 1], box: [BLOCK_K, BLOCK_M, 1], swizzle: 128}
  - name: b_map
    type: u16
    of: packed
    tensor_map: {dims: [2 * PITCH, LINES, 1], box: [BLOCK_K, BLOCK_N // SHARERS, 1], swizzle: 128}
  - name: c_map
    type: f32
    of: c
    tensor_map: {dims: [n, m, 1 if MAPS_C else 0], box: [32, 16, 1], swizzle: 128}

tiles: [n / BLOCK_N, m / (BLOCK_M * SHARERS), SHARERS]

launches:
  - ../pack.yaml
  - source: wgmma.cu
    entry: bitgemm
    workgroup: [THREADS]
    groups: ["SHARERS * min(STACKS, device.compute_units // SHARERS)"]
    dynamic_shared: SHARED_BYTES
