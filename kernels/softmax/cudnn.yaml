# cuDNN, as a candidate and as a peer of `ktune bench`.
name: cudnn
library: cudnn
entry: softmax_by_library

constraints:
  - 0 < outer * n * inner < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
