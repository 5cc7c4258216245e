# cuDNN, as a candidate and as a peer of `ktune bench`.
name: cudnn
library: cudnn
entry: conv2d_by_library
when: OUT_ID == DTYPE_ID

constraints:
  - not bias and not relu and pad_bottom == pad_h and pad_right == pad_w
  - min(n, c, h, w, k) > 0
  - max(n * c * h * w, k * TERMS, k * ALL_PIXELS) < 2 ** 31
  - max(stride_h, stride_w, dilation_h, dilation_w) < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
