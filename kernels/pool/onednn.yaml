# oneDNN, as a peer of `ktune bench`.
name: onednn
library: onednn
entry: pool_by_library

constraints:
  - windows that end within the padding: COUNT > 0 and not ceil_mode
  - padding that is narrower than a window: max(pad_h, pad_bottom) < r and max(pad_w, pad_right) < s

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
