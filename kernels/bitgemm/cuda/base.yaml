# What the CUDA variants share.

defines:
  PAIRED: n % 2 == 0 and align(c) >= 8

constraints:
  - sizes that fit in 32 bits: max(m, n) < 2 ** 30
