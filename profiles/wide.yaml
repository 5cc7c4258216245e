# The scoreboard of `ktune bench wide`: shapes as models have them, small and large, for every kernel
# and type. Each --seed draws others.
name: wide
tune:
  - kernel: gemm
    default_dtype: [f32, f64, f16, bf16]
    device: gpu
    shapes:
      - spread: {m: [1, 8192], n: [512, 32768], k: [512, 16384], trans_b: 1}
        multiple_of: {m: 1, n: 128, k: 128}
        where: m * n * k <= 2 ** 37 and n * k <= 2 ** 27
        count: 8
      - &small
        spread: {m: [2, 1024], n: [2, 1024], k: [2, 1024], trans_a: [0, 1], trans_b: [0, 1]}
        count: 2
      - &batched
        spread: {m: [1, 1024], n: [8, 1024], k: [8, 256], batch: [4, 2048], trans_b: [0, 1]}
        where: batch * m * n * k <= 2 ** 28
        count: 2
  - kernel: gemm
    default_dtype: [f32, f64, f16, bf16]
    device: cpu
    shapes:
      - &layers
        spread: {m: [1, 512], n: [256, 8192], k: [256, 4096], trans_b: 1}
        multiple_of: {m: 1, n: 128, k: 128}
        where: m * n * k <= 2 ** 30
        count: 4
      - *small
      - *batched
  - kernel: [gemm_to_f32, gemm_to_i32, bitgemm]
    default_dtype: [f16, bf16, i8, binary, ternary]
    shapes: [{<<: *layers, count: 2}]
  - kernel: [gemm_prepared, gemm_prepared_to_f32]
    default_dtype: [f32, bf16]
    device: cpu
    shapes: [{<<: *layers, count: 2}]
  - kernel: [conv2d_prepared, conv2d_winograd]
    device: cpu
    shapes:
      - spread: {n: [1, 8], c: [16, 512], h: [7, 56], w: h, k: [16, 512], r: 3, s: 3, pad_h: 1, pad_w: 1,
                 channels_last: 1, filters_last: 1}
        count: 2
  - kernel: qgemm
    default_dtype: [q4s, q4f, q8s, q8f, q2s, q2f, e4m3, e5m2, e2m1, ternary, q4u, q8u]
    shapes:
      - spread: {m: [1, 512], n: [1024, 16384], k: [1024, 8192]}
        multiple_of: {m: 1, n: 128, k: 128}
        where: m * n * k <= 2 ** 32
        count: 2
  - kernel: [gemv, gemv_to_f32]
    default_dtype: [f32, f64, f16, bf16]
    shapes:
      - spread: {m: [64, 32768], n: [64, 16384], trans: [0, 1]}
        where: m * n <= 2 ** 26
        count: 2
  - kernel: [conv2d, conv2d_to_f32]
    default_dtype: [f32, f64, f16, bf16]
    shapes:
      - spread: {n: [1, 32], c: [16, 1024], h: [7, 112], w: h, k: [16, 1024], r: [1, 3], s: r,
                 pad_h: r // 2, pad_w: pad_h, stride_h: [1, 2], stride_w: stride_h}
        multiple_of: {c: 16, k: 16}
        where: r != 2 and n * c * h * w * k * r * s <= 2 ** 31
        count: 3
      - spread: {n: [1, 16], c: [32, 1024], h: [7, 112], w: h, k: c, groups: c, r: 3, s: 3, pad_h: 1, pad_w: 1}
        multiple_of: {c: 16}
        where: n * c * h * w <= 2 ** 23
        count: 1
  - kernel: [softmax, reduce_sum, reduce_mean]
    default_dtype: [f32, f64, f16, bf16]
    shapes:
      - spread: {n: [8, 262144], outer: [1, 65536]}
        multiple_of: {n: 1}
        where: 2 ** 12 <= outer * n <= 2 ** 24
        count: 2
      - spread: {n: [8, 4096], outer: [1, 1024], inner: [2, 4096]}
        where: 2 ** 12 <= outer * n * inner <= 2 ** 24
        count: 1
  - kernel: [add, sub, mul, div, relu, gelu, silu, swiglu, bitwise]
    default_dtype: [f32, f64, f16, bf16, binary]
    shapes: [{spread: {n: [4096, 33554432]}, count: 1}]
  - kernel: batchnorm
    default_dtype: [f32, f64, f16, bf16, binary, ternary, q8f, q4f, q2f, q8s, q4s, q2s]
    shapes:
      - spread: {n: [1, 64], c: [16, 1024], h: [7, 112], w: h, training: [0, 1]}
        where: n * c * h * w <= 2 ** 24
        count: 1
  - kernel: quantize_rows
    default_dtype: [f16, f32, bf16]
    shapes: [{spread: {m: [1, 2048], k: [512, 16384]}, count: 1}]
  - kernel: strided_copy
    default_dtype: [f32, f64, f16, bf16]
    shapes: [{spread: {m: [16, 4096], n: [16, 4096], in_row: 1, in_column: m}, count: 1}]
  - kernel: cast
    default_dtype: [f32, f64, f16, bf16, i8, u8, i16, u16, i32, u32]
    shapes: [{spread: {n: [4096, 16777216], to: f32}, count: 1}]
  - kernel: [rms_norm, layer_norm]
    default_dtype: &narrow [f32, f16, bf16]
    shapes: [{spread: {outer: [1, 4096], n: [256, 8192], residual: [0, 1]}, count: 1}]
  - kernel: rope
    default_dtype: *narrow
    shapes: [{spread: {tokens: [1, 4096], heads: [4, 32], d: [64, 128]}, multiple_of: {d: 32}, count: 1}]
  - kernel: attention
    default_dtype: *narrow
    shapes:
      - spread: {heads: [8, 64], kv_heads: heads // 4, q: 1, kv: [128, 16384], d: [64, 128]}
        multiple_of: {heads: 8, d: 64}
        count: 2
  - kernel: [max_pool, average_pool]
    default_dtype: *narrow
    shapes:
      - spread: {n: [1, 16], c: [16, 256], h: [14, 112], w: h, r: [2, 3], s: r, stride_h: 2, stride_w: 2,
                 channels_last: [0, 1]}
        count: 1
  - kernel: gather
    default_dtype: [f32, f64, f16, bf16]
    shapes: [{spread: {outer: [1, 4096], n: [256, 4096], rows: 8192}, count: 1}]
  - kernel: argmax
    default_dtype: *narrow
    shapes: [{spread: {outer: [1, 64], n: [1000, 262144]}, count: 1}]
