# For an operand that is transposed against the result.
name: turned
base: ../common/portable/turn.yaml
source: turned.kc

defines:
  MATRICES: n6 * n5 * n4 * outer
  ROWS: n
  COLUMNS: inner
  TURNS_A: a_n == 1 < a_inner
  TURNS_B: not IS_UNARY and b_n == 1 < b_inner

constraints:
  - a transposed operand: c_inner == 1 and (TURNS_A or TURNS_B)

shared:
  - {name: staged_a, type: ACC, size: TURNS_A * TILE_SIZE}
  - {name: staged_b, type: ACC, size: TURNS_B * TILE_SIZE}
