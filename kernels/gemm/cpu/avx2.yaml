name: avx2
base: packed.yaml
requires: [avx2]
source: avx2.c
entry: gemm_avx2
params:
  TILE_M: [6, 4]
defines:
  TILE_N: 96 // TILE_M
