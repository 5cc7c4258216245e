# The 1-bit matrix instruction of Ampere and later GPUs.
name: mma
base: [../operands.yaml, ../packed.yaml, base.yaml]
requires: [sm80]

params:
  BLOCK_M: [16, 32, 64]
  WARP_N: [8, 32, 64]

default: {BLOCK_M: 32, WARP_N: 32}

defines:
  BLOCK_N: 4 * WARP_N

launches:
  - ../pack.yaml
  - {source: mma.cu, entry: bitgemm, workgroup: [128], groups: [TILES]}
