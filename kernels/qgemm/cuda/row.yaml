# For one row of X.
name: row
base: base.yaml
source: row.cu

params:
  ROWS: [4, 8]
  # At most; a block has the fewest that need no more rounds of turns.
  WARPS: [2, 4, 8]

default: {ROWS: 4, WARPS: 4}

defines:
  RUN_C: 1
  LANE_BYTES: min(16, SPAN_DEPTH * DTYPE_WIDTH // 32) if BLOCKWISE else 16
  TURNS: max(1, ceil(k * DTYPE_WIDTH / (32 * 8 * LANE_BYTES)))
  # Many resident warps hide memory's delay better than more registers would.
  RESIDENT: (32 if ROWS == 4 else 20) // WARPS

constraints:
  - m == 1

workgroup: [32 * ceil(TURNS / ceil(TURNS / WARPS))]
groups: [ceil(n / ROWS)]
