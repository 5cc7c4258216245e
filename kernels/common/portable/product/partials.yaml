# The base of variants that cut k into SLICES for the rows of C from WHOLE_ROWS on. Such a variant
# defines those two, fills the workspace as partials.kc lays it out, and ends with this launch:
#
#   - source: sum_partials.kc
#     workgroup: [SUM_WIDTH, SUM_WAYS]
#     groups: [SUM_GROUPS, batch]
#     shared: [{name: shares, type: ACCx4, size: SUM_WIDTH * SUM_WAYS}]
#
# With a WHOLE_ROWS of m, there is no workspace and the launch is skipped.
defines:
  # A kernel whose sizes have other names says here which product it is.
  SIZE_M: m
  SIZE_N: n
  SIZE_K: k
  SIZE_BATCH: batch
  LAYER_FOURS: (SIZE_M - WHOLE_ROWS) * ceil(SIZE_N / 4)
  SUM_WAYS: 1 if SLICES <= 8 else 4 if SLICES <= 48 else 16
  SUM_WIDTH: 128 // SUM_WAYS
  SUM_GROUPS: ceil(LAYER_FOURS / SUM_WIDTH)
  # Vectors need every row to begin on a multiple of their size, and to end on one.
  VECTOR_OUT: >-
    min(align(c), align(residual)) >= 16
    and n % 4 == ldc % 4 == 0 and (batch <= 1 or stride_c % 4 == 0)

args:
  - {name: slices, type: u32, value: SLICES}
  - {name: whole_rows, type: u32, value: WHOLE_ROWS}

workspace:
  - {name: partial, type: ACC, size: SIZE_BATCH * SLICES * LAYER_FOURS * 4}
