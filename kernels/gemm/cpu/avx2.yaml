name: avx2
base: packed.yaml
requires: [avx2]
params:
  TILE_M: [6, 4]
defines:
  ISA: AVX2
  TILE_N: 12 // TILE_M * 32 // ACC_BYTES
