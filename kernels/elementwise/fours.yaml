# Legal for any shape.
name: fours
base: ../common/portable/map.yaml
source: fours.kc

defines:
  # How four consecutive elements lie in an operand: at their own index, side by side somewhere
  # else, all in one place, or anyhow.
  DENSE: 0
  ADJACENT: 1
  REPEATED: 2
  SCATTERED: 3
  # With an inner size of 1, rows run along n.
  FLAT: inner == 1
  WHOLE_ROWS: (n if FLAT else inner) % 4 == 0
  A_STEP: a_n if FLAT else a_inner
  B_STEP: b_n if FLAT else b_inner
  C_STEP: c_n if FLAT else c_inner
  # The strides between rows, joined bit by bit.
  A_STARTS: a_outer | (0 if FLAT else a_n) | (a_n4 | a_n5 | a_n6 if IS_STACKED else 0)
  B_STARTS: b_outer | (0 if FLAT else b_n) | (b_n4 | b_n5 | b_n6 if IS_STACKED else 0)
  C_STARTS: c_outer | (0 if FLAT else c_n) | (c_n4 | c_n5 | c_n6 if IS_STACKED else 0)
  A_LAYOUT: >-
    REPEATED if WHOLE_ROWS and A_STEP == 0 else SCATTERED if align(a) < 16 or A_STEP != 1
    else DENSE if A_IS_DENSE
    else ADJACENT if WHOLE_ROWS and A_STARTS % 4 == 0 else SCATTERED
  B_LAYOUT: >-
    DENSE if IS_UNARY
    else REPEATED if WHOLE_ROWS and B_STEP == 0 else SCATTERED if align(b) < 16 or B_STEP != 1
    else DENSE if B_IS_DENSE
    else ADJACENT if WHOLE_ROWS and B_STARTS % 4 == 0 else SCATTERED
  C_LAYOUT: >-
    SCATTERED if align(c) < 16 or C_STEP != 1
    else DENSE if C_IS_DENSE
    else ADJACENT if WHOLE_ROWS and C_STARTS % 4 == 0 else SCATTERED
  IN_VEC4S: C_LAYOUT != SCATTERED
  OUT_BYTES: DTYPE_BYTES

workgroup: [THREADS]
groups: [GROUPS]
