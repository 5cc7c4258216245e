# For one row of X.
name: row
base: base.yaml
source: row.cu

params:
  # A block's rows of W. It takes twice as many where decoding has a cost to spread over them.
  HEIGHT: [4, 8]
  # At most; a block has the fewest that need no more rounds of turns.
  WARPS: [2, 4, 8]

default: {HEIGHT: 4, WARPS: 4}

defines:
  RAISED: DTYPE_WIDTH == 2 and act.f16
  ROWS: 2 * HEIGHT if RAISED else HEIGHT
  RUN_C: 1
  LANE_BYTES: min(16, SPAN_DEPTH * DTYPE_WIDTH // 32) if BLOCKWISE else 16
  TURNS: max(1, ceil(k * DTYPE_WIDTH / (32 * 8 * LANE_BYTES)))
  # Many resident warps hide memory's delay better than more registers would.
  RESIDENT: (32 if ROWS == 4 else 20 if ROWS == 8 else 16) // WARPS

constraints:
  - a single row: m == 1

workgroup: [32 * ceil(TURNS / ceil(TURNS / WARPS))]
groups: [ceil(n / ROWS)]
