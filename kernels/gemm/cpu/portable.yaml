name: portable
base: packed.yaml
source: portable.c
entry: gemm_portable
params:
  TILE_M: [4, 6]
defines:
  TILE_N: 8
