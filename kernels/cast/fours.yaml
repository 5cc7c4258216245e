# Long runs of elements, shared out as map.kc says.
name: fours
base: ../common/portable/map.yaml
source: fours.kc

defines:
  IS_DENSE: >-
    (m == 1 or in_row == out_row == n) and (batch == 1 or in_matrix == out_matrix == m * n)
  IN_WHOLE_ROWS: (n | in_row | out_row | in_matrix | out_matrix) % 4 == 0
  IN_VEC4S: in_column == out_column == 1 and (IS_DENSE or IN_WHOLE_ROWS)
  # Integers move one at a time.
  LOADS_FOURS: DTYPE_BITS > 0 and align(source) >= 16
  STORES_FOURS: TO <= 4 and align(copy) >= 16
  OUT_BYTES: max(2, min(DTYPE_BYTES, TO_BYTES))

constraints:
  - no gaps, or rows of whole fours: IN_VEC4S and COUNT < 2 ** 32

workgroup: [THREADS]
groups: [GROUPS]
