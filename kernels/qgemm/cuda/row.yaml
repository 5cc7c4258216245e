# For one row of X.
name: row
base: base.yaml
source: row.cu

params:
  # A lane's rows of W. It takes twice as many where decoding has a cost to spread over them, and half
  # as many where its neighbours have others.
  HEIGHT: [4, 8]
  # At most; a block has the fewest that need no more rounds of turns.
  WARPS: [2, 4, 8]

default: {HEIGHT: 4, WARPS: 4}
untuned:
  HEIGHT: 8 if SPREAD > 1 and not RAISED and n >= 4096 else 4
  WARPS: 8 if SPREAD > 1 and n <= 8192 else 4

defines:
  RAISED: DTYPE_WIDTH == 2 and act.f16
  SPREAD: 4 if DTYPE_HAS_OFFSETS or BLOCKWISE and SPAN_DEPTH < 4 * PACK else 1
  FULL_ROWS: 2 * HEIGHT if RAISED else HEIGHT
  ROWS: FULL_ROWS if SPREAD == 1 else FULL_ROWS // 2
  RUN_C: 1
  TURNS: max(1, ceil(k * SPREAD / (32 * PACK)))
  # Many resident warps hide memory's delay better than more registers would.
  RESIDENT: (32 if FULL_ROWS == 4 else 20 if FULL_ROWS == 8 else 16) // WARPS

constraints:
  - a single row: m == 1

workgroup: [32 * ceil(TURNS / ceil(TURNS / WARPS))]
groups: [ceil(n / (SPREAD * ROWS))]
