# oneDNN, as a peer of `ktune bench`.
name: onednn
library: onednn
entry: cast_by_library
when: DTYPE in ['f32', 'f16', 'bf16', 'i8', 'u8', 'i32']

constraints:
  - a source whose elements lie apart:
      min(COUNT, in_matrix, out_matrix) > 0 and disjoint(batch, in_matrix, m, in_row, n, in_column)
  # oneDNN rounds to an integer, where ktune cuts.
  - a copy in f32, f16 or bf16: TO == 1 or TO == 3 or TO == 4

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
