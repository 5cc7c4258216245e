# oneDNN, as a peer of `ktune bench`.
name: onednn
library: onednn
entry: elementwise_by_library
when: DTYPE != 'f64' and OPERATION != SWIGLU

constraints:
  - a tensor that is not empty: COUNT > 0
  - dense operands, or a b that is repeated:
      A_IS_DENSE and C_IS_DENSE and (B_IS_DENSE or (b_outer == 0 and b_n == 1 and b_inner == 0))

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: is_repeated, type: u32, value: not B_IS_DENSE}
