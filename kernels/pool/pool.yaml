# The greatest element or the mean of each window of r by s in images X[n,c,h,w], as ONNX's MaxPool
# and AveragePool. A NaN in a window is its result.
kernel: max_pool

types:
  - {DTYPE: [f32, f16, bf16], ACC: f32, IS_MEAN: 0}
  - {DTYPE: [f32, f16, bf16], ACC: f32, IS_MEAN: 1, kernel: average_pool}

sizes:
  n:
  c:
  h:
  w:
  r:
  s:
  pad_h: 0
  pad_w: 0
  stride_h: 1
  stride_w: 1
  dilation_h: 1
  dilation_w: 1
  pad_bottom: pad_h
  pad_right: pad_w
  channels_last: {flag: 0}
  # A last window may overhang the padding, if it begins within the image or before it.
  ceil_mode: {flag: 0}
  # A mean counts the padding.
  counts_padding: {flag: 0}

defines:
  ROOM_H: h + pad_h + pad_bottom - (r - 1) * dilation_h - 1
  ROOM_W: w + pad_w + pad_right - (s - 1) * dilation_w - 1
  P: 1 + (min(ROOM_H + stride_h - 1, h + pad_h - 1) if ceil_mode else ROOM_H) // stride_h
  Q: 1 + (min(ROOM_W + stride_w - 1, w + pad_w - 1) if ceil_mode else ROOM_W) // stride_w
  COUNT: n * c * P * Q

rules:
  - min(h, w, r, s, stride_h, stride_w, dilation_h, dilation_w) > 0
  - min(P, Q) > 0
  - max(h + pad_h + pad_bottom + stride_h, w + pad_w + pad_right + stride_w) < 2 ** 24

args:
  - type: u32
    each: [n, c, h, w, r, s, pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w, pad_bottom,
           pad_right, channels_last, counts_padding, IS_MEAN, P, Q]
  - {name: x, type: DTYPE, access: in, size: n * c * h * w}
  - {name: y, type: DTYPE, access: out, size: COUNT}

reference: {source: reference.c, entry: pool_reference}
flops: COUNT * r * s

check_shapes:
  - {n: [0, 1], c: 1, h: 1, w: 1, r: 1, s: 1}
  - {n: 2, c: [20, 3], h: 13, w: 71, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, stride_w: 2, channels_last: [0, 1]}
  - {n: 1, c: 35, h: 9, w: 40, r: 2, s: 4, pad_w: 2, pad_right: 1, stride_h: 2, stride_w: [1, 3], dilation_w: 2,
     ceil_mode: 1, counts_padding: [0, 1]}
  - {n: 2, c: 3, h: 9, w: [27, 68], r: [2, 3], s: 2, pad_h: 1, stride_h: 2, stride_w: 2}
  - {n: 1, c: 2, h: 9, w: 61, r: 4, s: [5, 19], pad_h: 1, pad_w: 2, stride_h: 3, stride_w: 6, counts_padding: 1}
  - {n: 2, c: 44, h: 53, w: 56, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, stride_w: 2}
  - {n: 2, c: 20, h: 2, w: [1, 9], r: 3, s: 3, stride_h: 2, stride_w: 3, ceil_mode: 1, channels_last: [0, 1]}
  - {n: 3, c: 117, h: 7, w: 7, r: 7, s: 7, channels_last: [0, 1]}

variants:
  - windows.yaml
  - per_isa: cpu/loops.yaml
  - onednn.yaml
