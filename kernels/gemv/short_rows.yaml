# Part of a subgroup to a few rows, and so many small matrices to a workgroup.
name: short_rows
base: rows.yaml

params:
  LANES: [4, 8, 16]
  ROWS: [2, 4, 8]
  DEPTH: [1, 2]

default: {LANES: 8, ROWS: 2, DEPTH: 1}

constraints:
  - short rows: n <= 32 * FULL_PACK
  - longer rows: ROWS <= LANES
