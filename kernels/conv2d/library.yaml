# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: conv2d_by_library
when: OUT_ID == DTYPE_ID

constraints:
  - a call with no epilogue: not HAS_EPILOGUE
  - row-major tensors: not channels_last
  - even padding: pad_bottom == pad_h and pad_right == pad_w
  - tensors that are not empty: min(n, c, h, w, k) > 0
  - sizes that fit in 32 bits: max(n * c * h * w, k * TERMS, k * ALL_PIXELS) < 2 ** 31
  - strides that fit in 32 bits: max(stride_h, stride_w, dilation_h, dilation_w) < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
