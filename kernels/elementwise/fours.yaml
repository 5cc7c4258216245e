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
  A_LAYOUT: >-
    REPEATED if WHOLE_ROWS and A_STEP == 0 else SCATTERED if align(a) < 16 or A_STEP != 1
    else DENSE if (outer == 1 or a_outer == n * inner) and (n == 1 or a_n == inner)
    else ADJACENT if WHOLE_ROWS and a_outer % 4 == 0 and (FLAT or a_n % 4 == 0) else SCATTERED
  B_LAYOUT: >-
    DENSE if OPERATION == RELU
    else REPEATED if WHOLE_ROWS and B_STEP == 0 else SCATTERED if align(b) < 16 or B_STEP != 1
    else DENSE if (outer == 1 or b_outer == n * inner) and (n == 1 or b_n == inner)
    else ADJACENT if WHOLE_ROWS and b_outer % 4 == 0 and (FLAT or b_n % 4 == 0) else SCATTERED
  C_LAYOUT: >-
    SCATTERED if align(c) < 16 or C_STEP != 1
    else DENSE if (outer == 1 or c_outer == n * inner) and (n == 1 or c_n == inner)
    else ADJACENT if WHOLE_ROWS and c_outer % 4 == 0 and (FLAT or c_n % 4 == 0) else SCATTERED
  IN_VEC4S: C_LAYOUT != SCATTERED
  OUT_BYTES: DTYPE_BYTES

workgroup: [THREADS]
groups: [GROUPS]
