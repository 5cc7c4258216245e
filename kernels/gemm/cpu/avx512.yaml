name: avx512
base: packed.yaml
requires: [avx512]
params:
  TILE_M: [12, 8, 6]
defines:
  ISA: AVX512
  TILE_N: 24 // TILE_M * 64 // ACC_BYTES
