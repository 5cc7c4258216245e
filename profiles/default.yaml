# The kernels and types that models use most, over their whole range. bf16 shares f16's results.
name: default
budget: {gpu: 170s, cpu: 2m}
backends: fastest
tune:
  - kernel: gemm
    default_dtype: [f16, f32]
    device: gpu
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 4096, n: 4096, k: 4096}
      - {m: 16, n: 4096, k: 4096}
      # Linear layers, from one token to a long prompt.
      - spread: {m: [1, 8192], n: [768, 32768], k: [768, 16384], trans_b: 1}
        multiple_of: {n: 256, k: 256}
        where: m * n * k <= 2 ** 37 and n * k <= 2 ** 27
        count: 36
      - spread: {m: [16, 4096], n: [16, 4096], k: [32, 8192], trans_a: [0, 1], trans_b: [0, 1]}
        where: 2 ** 20 <= m * n * k <= 2 ** 33
        count: 10
  - kernel: qgemm
    device: gpu
    shapes:
      - spread: {m: [1, 256], n: [1024, 16384], k: [1024, 16384]}
        multiple_of: {n: 256, k: 256}
        count: 10
  - kernel: conv2d
    device: gpu
    shapes:
      - spread: {n: [1, 32], c: [32, 512], h: [7, 56], w: h, k: [32, 512], r: 3, s: 3, pad_h: 1, pad_w: 1}
        multiple_of: {c: 32, k: 32}
        where: n * c * h * w * k <= 2 ** 30
        count: 4
  - kernel: gemv
    default_dtype: [f16]
    device: gpu
    shapes: [{m: [4096, 14336], n: 4096}]
  - kernel: softmax
    default_dtype: [f16]
    device: gpu
    shapes: [{outer: 16384, n: 1024}, {outer: 16, n: 128256}]

  - kernel: gemm
    device: cpu
    shapes:
      - {m: 256, n: 256, k: 256}
      - {m: 16, n: 1024, k: 512}
  # OpenCL and Vulkan on a processor would spend the whole budget on the rest.
  - kernel: gemm
    device: cpu
    backend: cpu
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 64, n: 64, k: 64}
      - spread: {m: [1, 1024], n: [64, 8192], k: [64, 8192], trans_b: [0, 1]}
        where: 2 ** 18 <= m * n * k <= 2 ** 30
        count: 32
  - kernel: qgemm
    device: cpu
    backend: cpu
    shapes:
      - spread: {m: [1, 64], n: [512, 8192], k: [512, 4096]}
        multiple_of: {n: 256, k: 256}
        count: 6
  - kernel: conv2d
    device: cpu
    backend: cpu
    shapes:
      - spread: {n: 1, c: [32, 512], h: [7, 56], w: h, k: [32, 512], r: 3, s: 3, pad_h: 1, pad_w: 1}
        multiple_of: {c: 32, k: 32}
        where: c * h * w * k <= 2 ** 25
        count: 4
