name: avx512
base: packed.yaml
requires: [avx512]
source: avx512.c
entry: gemm_avx512
params:
  TILE_M: [12, 8, 6]
defines:
  TILE_N: 384 // TILE_M
