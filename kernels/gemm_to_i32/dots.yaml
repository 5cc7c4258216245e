# Four products in one instruction, straight from memory.
name: dots
source: dots.kc

params:
  ROWS: [8, 1, 2, 4]
  # The threads that share a sum.
  LANES: [8, 4, 32]

untuned:
  ROWS: 1 if m <= 1 else 2 if m <= 2 else 4 if m <= 4 else 8
  LANES: 32 if ceil(m / ROWS) * n < 2 ** 14 and k >= 512 else 8

defines:
  THREADS: 128

constraints:
  - a transposed B, and rows of whole, aligned runs of 16:
      trans_b and k % 16 == 0 and min(align(a), align(b)) >= 16

workgroup: [THREADS]
groups: [ceil(n * LANES / (4 * THREADS)), ceil(m / ROWS)]
