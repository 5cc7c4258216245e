name: neon
base: packed.yaml
requires: [neon]
params:
  TILE_M: [8, 6]
defines:
  ISA: NEON
  TILE_N: 24 // TILE_M * 16 // ACC_BYTES
