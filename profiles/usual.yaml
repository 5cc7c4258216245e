# A few of the usual kinds of product: square, skinny, small and deep. `ktune bench` takes these
# where it is given no shapes.
name: usual
budget: {gpu: 50s, cpu: 2m}
tune:
  - kernel: gemm
    device: gpu
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 4096, n: 4096, k: 4096}
      - {m: 256, n: 256, k: 256}
      - {m: 16, n: 4096, k: 4096}
  - kernel: gemm
    device: cpu
    shapes:
      - {m: 256, n: 256, k: 256}
      - {m: 16, n: 1024, k: 512}
  # OpenCL and Vulkan on a processor would spend the whole budget on these.
  - kernel: gemm
    device: cpu
    backend: cpu
    shapes:
      - {m: 1024, n: 1024, k: 1024}
      - {m: 2048, n: 2048, k: 2048}
      - {m: 64, n: 64, k: 64}
