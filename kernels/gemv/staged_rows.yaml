# A subgroup to a few rows, with x in shared memory.
name: staged_rows
base: rows.yaml

params:
  LANES: [32]
  ROWS: [1, 2]
  DEPTH: [4, 8]

default: {LANES: 32, ROWS: 1, DEPTH: 8}

defines:
  STAGED: 1
  THREADS: 256
  PRODUCT_TEAMS: ceil(m / (ROWS * THREADS // LANES)) * (THREADS // LANES)

constraints:
  - rows that can be read as vectors: PACK > 1

shared:
  - {name: stage, type: u32x4, size: LOADS * LANES}
