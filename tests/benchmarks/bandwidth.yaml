# The kernels that are bound by memory, most on 256 MiB or more; and softmax at its usual sizes.
name: bandwidth
tune:
  - {kernel: add, shapes: [{n: 67108864}]}
  - {kernel: sub, shapes: [{outer: 65536, n: 1024, broadcast: 1}]}
  - {kernel: mul, shapes: [{outer: 96, n: 256, inner: 3136, broadcast: 1}]}
  - {kernel: div, shapes: [{n: 67108864}]}
  - {kernel: relu, shapes: [{n: 67108864}]}
  - kernel: reduce_sum
    shapes: [{n: 67108864}, {outer: 524288, n: 128}, {n: 16384, inner: 4096}]
  - {kernel: reduce_mean, shapes: [{outer: 65536, n: 1024}]}
  - kernel: batchnorm
    shapes: [{n: 96, c: 256, h: 56, w: 56}, {n: 672, c: 2048, h: 7, w: 7}]
  - kernel: softmax
    shapes: [{outer: 16384, n: 1024}, {outer: 4096, n: 32000}, {outer: 64, n: 128256}]
  - {kernel: [rms_norm, layer_norm], dtype: f16, shapes: [{outer: 16384, n: 4096}]}
  - {kernel: rope, dtype: f16, shapes: [{tokens: 16384, heads: 32, d: 128}]}
  - {kernel: cast, dtype: f32, shapes: [{n: 67108864, to: f16}]}
  - {kernel: cast, dtype: bf16, shapes: [{n: 67108864, to: f32}]}
  - kernel: [max_pool, average_pool]
    dtype: [f32, f16]
    shapes: [{n: 64, c: 64, h: 112, w: 112, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, stride_w: 2,
              channels_last: [0, 1]}]
