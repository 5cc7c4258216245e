# Decoding with an 8B Llama-style model in 4 bits: its linear layers, for one sequence and for 16.
# A weight is how many of that layer a token passes through.
name: decode
budget: 2m
tune:
  - kernel: qgemm
    dtype: [q4s]
    shapes:
      - {m: [1, 16], n: 6144, k: 4096, weight: 32} # queries, keys and values
      - {m: [1, 16], n: 4096, k: 4096, weight: 32} # the attention's output
      - {m: [1, 16], n: 28672, k: 4096, weight: 32} # gate and up
      - {m: [1, 16], n: 4096, k: 14336, weight: 32} # down
  # The vocabulary is usually kept in more bits.
  - kernel: qgemm
    dtype: [q8s]
    device: gpu
    shapes: [{m: [1, 16], n: 128256, k: 4096}]
