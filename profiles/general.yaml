# Every built-in kernel, for shapes that are not known beforehand: every layout, and sizes from tiny
# to the largest that models use. --kernel picks some, and --dtype other types than each one's first.
name: general
budget: 10m
tune:
  - kernel: gemm
    device: gpu
    shapes:
      - spread: {m: [1, 32768], n: [1, 32768], k: [16, 524288], trans_a: [0, 1], trans_b: [0, 1]}
        where: 2 ** 16 <= m * n * k <= 2 ** 35 and m * k + k * n + m * n <= 2 ** 28
        count: 72
      # Products that are bound by arithmetic are few among those.
      - spread: {m: [32, 16384], n: [128, 16384], k: [256, 8192], trans_a: [0, 1], trans_b: [0, 1]}
        where: m * n * k <= 2 ** 36
        count: 24
      # Linear layers, up to a vocabulary and a long prompt.
      - spread: {m: [1, 16384], n: [768, 131072], k: [768, 28672], trans_b: 1}
        multiple_of: {n: 256, k: 256}
        where: m * n * k <= 2 ** 39 and max(n * k, m * n) <= 2 ** 28
        count: 40
      # From some tens of rows to a few thousand, waves and slices decide the speed.
      - spread: {m: [48, 2048], n: [1024, 16384], k: [1024, 16384], trans_b: 1}
        multiple_of: {n: 256, k: 256}
        count: 64
      # With few rows, the width alone decides how evenly the compute units share the weights.
      - spread: {m: [1, 64], n: [1024, 32768], k: [1024, 16384], trans_b: 1}
        multiple_of: {n: 256, k: 256}
        where: n * k <= 2 ** 27
        count: 32
      - spread: {m: [1, 2048], n: [8, 4096], k: [8, 2048], batch: [4, 4096], trans_b: [0, 1]}
        where: 2 ** 22 <= batch * m * n * k <= 2 ** 34 and batch * (m * k + k * n + m * n) <= 2 ** 27
        count: 16
      # Attention's heads and windows.
      - spread: {m: [1, 1024], n: [4, 1024], k: [4, 256], batch: [16, 16384], trans_b: [0, 1]}
        multiple_of: {m: 1, n: 1}
        where: 2 ** 21 <= batch * m * n * k <= 2 ** 31 and batch * m * n <= 2 ** 25
        count: 16
  - kernel: gemm
    device: cpu
    backend: cpu
    shapes:
      - spread: {m: [1, 4096], n: [1, 8192], k: [16, 8192], trans_a: [0, 1], trans_b: [0, 1]}
        where: 2 ** 14 <= m * n * k <= 2 ** 30
        count: 96
      - spread: {m: [1, 1024], n: [768, 32768], k: [768, 16384], trans_b: 1}
        multiple_of: {n: 256, k: 256}
        where: m * n * k <= 2 ** 33 and n * k <= 2 ** 26
        count: 16
  - kernel: qgemm
    device: gpu
    shapes:
      - spread: {m: [1, 2048], n: [1024, 32768], k: [1024, 16384]}
        multiple_of: {n: 256, k: 256}
        where: m * n * k <= 2 ** 36 and n * k <= 2 ** 28
        count: 64
  - kernel: qgemm
    device: cpu
    shapes:
      - spread: {m: [1, 512], n: [512, 32768], k: [512, 16384]}
        multiple_of: {n: 256, k: 256}
        where: m * n * k <= 2 ** 32
        count: 24
  - kernel: conv2d
    device: gpu
    shapes:
      - spread: {n: [1, 64], c: [32, 1024], h: [7, 112], w: h, k: [32, 1024], r: [1, 3], s: r,
                 pad_h: r // 2, pad_w: pad_h, stride_h: 2 if c // 32 % 5 == 2 else 1, stride_w: stride_h,
                 channels_last: [0, 1], filters_last: channels_last}
        multiple_of: {n: 1, c: 32, k: 32}
        where: >-
          r != 2 and max(c, k) <= 4 * min(c, k) and max(c, k) * h <= 2 ** 14
          and n * c * h * w * k * r * s <= 2 ** 36
        count: 72
      - &stems
        spread: {n: [1, 64], c: 3, h: [160, 512], w: h, k: [16, 96], r: 3 if k <= 48 else 7, s: r,
                 pad_h: r // 2, pad_w: pad_h, stride_h: 2, stride_w: 2, channels_last: [0, 1],
                 filters_last: channels_last}
        multiple_of: {h: 32, k: 16}
        where: n * h * w * k <= 2 ** 28
        count: 8
      - &depthwise
        spread: {n: [1, 64], c: [32, 1536], h: [7, 112], w: h, k: c, groups: c,
                 r: 5 if c // 16 % 3 == 0 else 3, s: r, pad_h: r // 2, pad_w: pad_h,
                 channels_last: [0, 1], filters_last: channels_last}
        multiple_of: {c: 16}
        where: n * c * h * w <= 2 ** 24
        count: 16
  - kernel: conv2d
    device: cpu
    shapes:
      - spread: {n: [1, 32], c: [16, 1024], h: [7, 112], w: h, k: [16, 1024], r: [1, 3], s: r,
                 pad_h: r // 2, pad_w: pad_h, stride_h: [1, 2], stride_w: stride_h,
                 channels_last: [0, 1], filters_last: channels_last}
        multiple_of: {c: 16, k: 16}
        where: r != 2 and n * c * h * w * k * r * s <= 2 ** 32
        count: 24
      - {<<: *stems, count: 2}
      - {<<: *depthwise, count: 6}
  - kernel: gemv
    shapes:
      - spread: {m: [16, 131072], n: [16, 32768], trans: [0, 1]}
        where: 2 ** 16 <= m * n <= 2 ** 27
        count: 16
  - kernel: [softmax, reduce_sum]
    shapes:
      - spread: {n: [8, 262144], outer: [1, 65536]}
        where: 2 ** 14 <= outer * n <= 2 ** 25
        count: 10
      - spread: {n: [8, 8192], outer: [1, 256], inner: [2, 8192]}
        where: 2 ** 14 <= outer * n * inner <= 2 ** 25
        count: 4
  - kernel: attention
    shapes:
      # One token over a cache, and a prompt.
      - spread: {heads: [8, 64], kv_heads: heads // 4, q: 1, kv: [128, 16384], d: [64, 128], batch: [1, 16], causal: end}
        multiple_of: {heads: 8, d: 64, batch: 1}
        where: batch * heads * kv <= 2 ** 20
        count: 8
      - spread: {heads: [4, 32], q: [32, 2048], kv: q, d: [64, 128], causal: end}
        multiple_of: {d: 64}
        where: heads * q * q <= 2 ** 25
        count: 6
  - kernel: [rms_norm, layer_norm]
    shapes: [{outer: [1, 2048], n: [768, 4096]}]
  - kernel: rope
    shapes: [{tokens: [1, 1024], heads: 32, d: 128}]
  - kernel: [max_pool, average_pool]
    shapes: [{n: 8, c: 64, h: 112, w: 112, r: 3, s: 3, pad_h: 1, pad_w: 1, stride_h: 2, stride_w: 2, channels_last: [0, 1]}]
  - kernel: gather
    shapes: [{outer: 1024, n: 1024, rows: 8192}]
  - kernel: argmax
    shapes: [{outer: [1, 64], n: 128256}]
  - kernel: cast
    shapes: [{n: 4194304, to: f16}]
  - kernel: [add, sub, mul, div, relu, gelu, silu, swiglu, bitwise]
    shapes: [{n: [65536, 16777216]}]
  - kernel: batchnorm
    shapes: [{n: [1, 32], c: 128, h: 28, w: 28, training: [0, 1]}]
  - kernel: [bitgemm, gemm_to_i32]
    shapes: [{m: [1, 32, 512], n: 2048, k: 2048, trans_b: 1}]
  - kernel: quantize_rows
    shapes: [{m: [1, 512], k: 4096}]
  - kernel: strided_copy
    shapes: [{m: 2048, n: 2048}]
  - kernel: [gemm_prepared, gemm_prepared_to_f32]
    default_dtype: [f32, bf16]
    device: cpu
    shapes: [{m: [1, 32, 512], n: 2048, k: 2048, trans_b: 1}]
  - kernel: [conv2d_prepared, conv2d_winograd]
    device: cpu
    shapes: [{n: 1, c: 128, h: [14, 56], w: 28, k: 128, r: 3, s: 3, pad_h: 1, pad_w: 1, channels_last: 1,
              filters_last: 1}]
  # These also take the results of the kernels that they are forms of.
  - kernel: gemm_to_f32
    shapes: [{m: [16, 512], n: 2048, k: 2048, trans_b: 1}]
  - kernel: gemv_to_f32
    shapes: [{m: 4096, n: 4096}]
  - kernel: conv2d_to_f32
    shapes: [{n: 8, c: 128, h: 28, w: 28, k: 128, r: 3, s: 3, pad_h: 1, pad_w: 1}]
  - kernel: reduce_mean
    shapes: [{outer: 4096, n: 1024}]
