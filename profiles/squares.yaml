# The shapes of docs/performance.md, with time to search their spaces well.
name: squares
budget: 2m
tune:
  - kernel: gemm
    device: gpu
    shapes: [{m: 4096, n: 4096, k: 4096}]
  - kernel: gemm
    device: cpu
    backend: cpu
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 2048, n: 2048, k: 2048}
