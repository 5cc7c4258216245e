# With no table, a few filters get a block that they fill.
name: implicit_narrow
base: implicit.yaml

params:
  BLOCK_M: [32]
  BLOCK_N: [128]
  BLOCK_K: [16]

default: {BLOCK_M: 32, BLOCK_N: 128}

defines:
  WIDEST: 4

constraints:
  - at most 32 filters in a group: GROUP_FILTERS <= 32
