# oneDNN, as a peer of `ktune bench`.
name: onednn
library: onednn
entry: norm_by_library

constraints:
  - a tensor that is not empty: outer * n > 0
  - a scale, and no residual: HAS_SCALE and not (residual or total)

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: has_bias, type: u32, value: bias}
