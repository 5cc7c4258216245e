# The base of every split-K product.
#
# Needs: SLICES, and WHOLE_ROWS: the rows of C for which k is not split. With all m of them there is
#        no workspace.
# Gives: the workspace that partials.kc lays out, and the grid of sum_partials.yaml.
defines:
  # A kernel whose sizes have other names says here which product it is.
  SIZE_M: m
  SIZE_N: n
  SIZE_K: k
  SIZE_BATCH: batch
  LAYER_VEC4S: (SIZE_M - WHOLE_ROWS) * ceil(SIZE_N / 4)
  SUM_WAYS: 1 if SLICES <= 8 else 4 if SLICES <= 48 else 16
  SUM_WIDTH: 128 // SUM_WAYS
  SUM_GROUPS: ceil(LAYER_VEC4S / SUM_WIDTH)
  # Vectors need every row to begin on a multiple of their size, and to end on one.
  VECTOR_OUT: >-
    min(align(c), align(residual)) >= 16
    and n % 4 == ldc % 4 == 0 and (batch <= 1 or stride_c % 4 == 0)

args:
  - {type: u32, each: [SLICES, WHOLE_ROWS]}

workspace:
  - {name: partial, type: ACC, size: SIZE_BATCH * SLICES * LAYER_VEC4S * 4}
