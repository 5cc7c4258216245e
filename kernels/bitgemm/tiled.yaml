# Population counts on tiles in shared memory.
name: tiled
base: [operands.yaml, packed.yaml]

params:
  # A thread's elements of C.
  ROWS: [2, 4, 8]
  COLUMNS: [2, 4]

default: {ROWS: 4, COLUMNS: 2}

defines:
  BLOCK_M: 8 * ROWS
  BLOCK_N: 8 * COLUMNS

launches:
  - pack.yaml
  - source: tiled.kc
    workgroup: [8, 8]
    groups: ["min(TILES, 32768)", ceil(TILES / 32768)]
    shared: [{name: stage, type: u32x4, size: 4 * (BLOCK_M + BLOCK_N)}]
