# GEMM for shapes that are not known beforehand: every layout, and sizes from tiny to very deep.
# --dtype picks other types than f32.
name: general
budget: 4m
tune:
  - kernel: gemm
    device: gpu
    shapes:
      - spread: {m: [1, 32768], n: [1, 32768], k: [16, 524288], trans_a: [0, 1], trans_b: [0, 1]}
        where: 2 ** 16 <= m * n * k <= 2 ** 35 and m * k + k * n + m * n <= 2 ** 28
        count: 128
      # Products that are bound by arithmetic are few among those.
      - spread: {m: [32, 16384], n: [128, 16384], k: [256, 8192], trans_a: [0, 1], trans_b: [0, 1]}
        where: m * n * k <= 2 ** 36
        count: 72
  - kernel: gemm
    device: cpu
    backend: cpu
    shapes:
      - spread: {m: [1, 4096], n: [1, 8192], k: [16, 8192], trans_a: [0, 1], trans_b: [0, 1]}
        where: 2 ** 14 <= m * n * k <= 2 ** 30
        count: 96
