# Y[n,k,p,q] from images X[n,c,h,w] and filters W[k,c/groups,r,s]; then the epilogue.
kernel: conv2d
append: ../common/epilogue/epilogue.yaml

# DTYPE is the type of X, W and the bias. ACC is that of the sums. OUT is that of Y.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OUT: DTYPE}
  - {DTYPE: [f16, bf16], ACC: f32, OUT: f32, kernel: conv2d_to_f32}
  # W is from ktune_prepare_weights, and PREPARED is its ktune_weight_layout.
  - DTYPE: f32
    ACC: f32
    OUT: f32
    kernel: conv2d_prepared
    PREPARED: 1
    variants: [per_isa: {name: panels, base: cpu/patches.yaml}]
    check_shapes:
      - &last {n: 5, c: [0, 37, 300], h: 7, w: 9, k: 70, r: 3, s: 3, pad_h: 1, pad_w: 1, bias: 1,
               residual: 1, channels_last: 1, filters_last: 1}
      - {n: 2, c: 51, h: 17, w: 300, k: 96, r: 2, s: 5, pad_h: 3, stride_h: 2, stride_w: 3,
         dilation_w: 2, groups: 3, relu: 1, channels_last: 1, filters_last: 1}
  - DTYPE: f32
    ACC: f32
    OUT: f32
    kernel: conv2d_winograd
    PREPARED: 2
    variants: [per_isa: {name: winograd, base: cpu/winograd.yaml}]
    check_shapes:
      - *last
      - {n: 2, c: 34, h: [3, 22], w: [4, 305], k: 32, r: 3, s: 3, pad_right: 2, groups: 2,
         activation: silu, channels_last: 1, filters_last: 1}

sizes:
  n:
  c:
  h:
  w:
  k:
  r:
  s:
  pad_h: 0
  pad_w: 0
  stride_h: 1
  stride_w: 1
  dilation_h: 1
  dilation_w: 1
  groups: 1
  pad_bottom: pad_h
  pad_right: pad_w
  # The epilogue's first two, where stored shapes have them.
  bias: {flag: 0}
  relu: {flag: 0}
  # X lies in memory as [n,h,w,c] and Y as [n,p,q,k]; and W as [k,r,s,c/groups].
  channels_last: {flag: 0}
  filters_last: {flag: 0}

defines:
  PREPARED: 0
  GROUP_CHANNELS: c // groups
  GROUP_FILTERS: k // groups
  OUT_H: (pad_h + h + pad_bottom - (r - 1) * dilation_h - 1) // stride_h + 1
  OUT_W: (pad_w + w + pad_right - (s - 1) * dilation_w - 1) // stride_w + 1
  # What one filter gives for all images, and what each of those results sums.
  ALL_PIXELS: n * OUT_H * OUT_W
  TERMS: GROUP_CHANNELS * r * s
  OUT_ELEMENTS: k * ALL_PIXELS
  IS_PADDED: pad_h + pad_bottom + pad_w + pad_right > 0
  CHANNELS_LAST: channels_last
  FILTERS_LAST: filters_last

rules:
  - min(r, s) >= 1
  - channels_last or not filters_last
  - min(stride_h, stride_w, dilation_h, dilation_w, groups) >= 1
  - c % groups == 0 and k % groups == 0
  - (r - 1) * dilation_h < pad_h + h + pad_bottom < 2 ** 31
  - (s - 1) * dilation_w < pad_w + w + pad_right < 2 ** 31
  - not PREPARED or filters_last and (groups == 1 or GROUP_FILTERS % 16 == 0)
  - PREPARED < 2 or r == s == 3 and stride_h == stride_w == dilation_h == dilation_w == 1

# Every variant loops over the terms, and needs a few more iterations for the rest of its work.
constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or TERMS <= device.max_loop * 3 // 4

# `channels` and `filters` count those of one group.
args:
  - {name: images, type: u32, value: n}
  - {name: channels, type: u32, value: GROUP_CHANNELS}
  - {name: in_h, type: u32, value: h}
  - {name: in_w, type: u32, value: w}
  - {name: filters, type: u32, value: GROUP_FILTERS}
  - {name: filter_h, type: u32, value: r}
  - {name: filter_w, type: u32, value: s}
  - {name: pad_top, type: u32, value: pad_h}
  - {name: pad_left, type: u32, value: pad_w}
  - {type: u32, each: [stride_h, stride_w, dilation_h, dilation_w, groups, OUT_H, OUT_W]}
  - {name: layouts, type: u32, value: channels_last + 2 * filters_last + 4 * PREPARED}
  - {name: x, type: DTYPE, access: in, size: n * c * h * w}
  - name: weights
    type: DTYPE
    access: in
    size: 256 * ceil(k / 16) * (GROUP_CHANNELS if PREPARED == 2 else ceil(TERMS / 16)) if PREPARED else k * TERMS
  - {name: y, type: OUT, access: out, size: OUT_ELEMENTS}
  - {name: bias, type: DTYPE, access: in, size: k if bias else 0}

reference: {source: reference.c, entry: conv2d_reference, on_device: reference.yaml}
flops: 2 * k * ALL_PIXELS * TERMS

# Where `ktune check` runs. Each filter's size costs a compile, so there are few of them.
check_shapes:
  - {n: [0, 1], c: 1, h: 1, w: 1, k: 1, r: 1, s: 1}
  - {n: 2, c: 0, h: 3, w: 3, k: 3, r: 1, s: 1, bias: 1}
  - {n: 3, c: [16, 132], h: 6, w: 22, k: 65, r: 1, s: 1, bias: 1, relu: 1}
  - {n: 3, c: 261, h: 13, w: 13, k: 129, r: 1, s: 1, stride_h: 2, stride_w: 2}
  - {n: 2, c: [4, 64], h: 8, w: 16, k: 128, r: 3, s: 3, pad_h: 1, pad_w: 1, activation: gelu,
     residual: 1}
  - {n: 2, c: [3, 93], h: 17, w: 31, k: 99, r: 2, s: 5, pad_h: 3, pad_w: 1, stride_h: 2,
     stride_w: 3, dilation_h: 3, dilation_w: 2, groups: 3, pad_bottom: 0, pad_right: 9, bias: 1}
  - {n: 2, c: 5, h: 17, w: 33, k: [5, 10], r: 3, s: 3, pad_h: 1, pad_w: 1, groups: 5, bias: 1,
     relu: 1}
  - {n: 1, c: 3, h: 17, w: 31, k: 3, r: 2, s: 5, pad_h: 3, pad_w: 1, stride_h: 2, stride_w: 3,
     dilation_h: 3, dilation_w: 2, groups: 3, pad_bottom: 0, pad_right: 9, activation: silu,
     residual: 1}
  - {n: 2, c: 3, h: 9, w: 21, k: 11, r: 3, s: 3, pad_h: 1, pad_w: 1, bias: 1, relu: 1}
  - {n: 1, c: 2, h: 40, w: 9, k: 5, r: 31, s: 2, pad_h: 20, pad_w: 1}
  - {n: 5, c: [37, 300], h: 7, w: 9, k: 70, r: 3, s: 3, pad_h: 1, pad_w: 1, channels_last: 1,
     filters_last: 1, bias: 1, residual: 1}
  - {n: 2, c: 9, h: 5, w: 700, k: 51, r: 2, s: 5, pad_h: 3, pad_w: 1, stride_h: 2, stride_w: 3,
     dilation_h: 3, dilation_w: 2, groups: 3, pad_bottom: 0, pad_right: 9, channels_last: 1}
  - {n: 3, c: 70, h: 1, w: [1, 5], k: [1, 45], r: 1, s: 1, channels_last: 1, bias: 1, relu: 1}
  - {n: 3, c: 75, h: [7, 40], w: 11, k: 75, r: 3, s: 3, pad_h: 1, pad_w: 1, groups: 75, bias: 1,
     channels_last: [0, 1]}
  - {n: 2, c: 7, h: [1, 8], w: [1, 4], k: 7, r: 3, s: 3, pad_h: 1, pad_w: 1, groups: 7, activation: silu,
     residual: 1}
  - {n: 2, c: 3, h: 6, w: [17, 32], k: 3, r: 3, s: 3, pad_bottom: 1, pad_right: 1, stride_h: 2, stride_w: 2,
     groups: 3, relu: 1}
  - {n: 2, c: 3, h: 5, w: [2, 35], k: 3, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, stride_w: 2, groups: 3,
     bias: 1}
  - {n: 3, c: 76, h: 9, w: 11, k: 76, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, groups: 76,
     bias: 1, residual: 1, channels_last: 1}
  - {n: 3, c: 80, h: 17, w: 31, k: 136, r: 2, s: 5, pad_h: 3, pad_w: 1, stride_h: 2, stride_w: 3,
     dilation_h: 3, dilation_w: 2, pad_bottom: 0, pad_right: 9, channels_last: 1, filters_last: 1}
  - {n: 3, c: 40, h: 8, w: 16, k: 200, r: 3, s: 3, pad_h: 1, pad_w: 1, bias: 1}

# With no table, the first variant whose default config is legal runs.
variants:
  - depthwise_channels.yaml
  - depthwise.yaml
  - cuda/wgmma.yaml
  - cuda/wgmma_sliced.yaml
  - cuda/wgmma_gathered.yaml
  - direct.yaml
  - {base: cooperative.yaml, when: DTYPE == 'f16'}
  - {base: cooperative.yaml, when: DTYPE == 'bf16', requires: [bf16_matrices]}
  - implicit_narrow.yaml
  - implicit.yaml
  - general.yaml
  - {name: amx, base: cpu/dots.yaml, requires: [avx512, amx], defines: {AMX: 1}}
  - {name: avx512_dots, base: cpu/dots.yaml, requires: [avx512, bf16_dot], defines: {AMX: 0}}
  - per_isa:
      - {name: pointwise, base: cpu/pointwise.yaml}
      - {name: planes, base: cpu/planes.yaml}
      - {name: depthwise, base: cpu/depthwise.yaml}
      - {name: patches, base: cpu/patches.yaml}
      - {name: direct, base: cpu/direct.yaml}
      - cpu/implicit.yaml
  - {name: cudnn, base: library.yaml, library: cudnn}
  - name: onednn
    base: library.yaml
    library: onednn
    when: OUT_ID == DTYPE_ID and DTYPE != 'f64'
