# A copy that transposes. The result's rows or its columns are contiguous, and the source's others.
name: turned
base: ../common/portable/turn.yaml
source: turned.kc

defines:
  BY_ROWS: out_column == 1 and in_row == 1
  MATRICES: batch
  ROWS: m if BY_ROWS else n
  COLUMNS: n if BY_ROWS else m
  HELD: "'f64' if DTYPE == 'f64' else 'f32' if DTYPE_BITS else 'i32' if FROM_IS_SIGNED else 'u32'"

constraints:
  - a transposition: BY_ROWS or out_row == 1 and in_column == 1

shared: [{name: staged, type: HELD, size: TILE_SIZE}]
