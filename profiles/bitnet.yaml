# BitNet b1.58 2B: ternary weights by activations that are rounded to int8, for one sequence and for
# 16. Each layer's one scale is f32, as a ktune_packed_format's is by default.
name: bitnet
budget: 2m
tune:
  - kernel: qgemm
    dtype: [ternary]
    shapes:
      - {m: [1, 16], n: 3840, k: 2560, act: i8, scale_type: f32} # queries, keys and values
      - {m: [1, 16], n: 2560, k: 2560, act: i8, scale_type: f32} # the attention's output
      - {m: [1, 16], n: 13824, k: 2560, act: i8, scale_type: f32} # gate and up
      - {m: [1, 16], n: 2560, k: 6912, act: i8, scale_type: f32} # down
  - kernel: quantize_rows
    dtype: [f16]
    shapes:
      - {m: [1, 16], k: 2560, weight: 3}
      - {m: [1, 16], k: 6912}
