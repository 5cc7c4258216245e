# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: softmax_by_library

constraints:
  - a tensor that is neither empty nor vast: 0 < outer * n * inner < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
