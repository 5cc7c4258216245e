name: portable
base: packed.yaml
params:
  TILE_M: [4, 6]
defines:
  ISA: PORTABLE
  TILE_N: 2 * 16 // ACC_BYTES
