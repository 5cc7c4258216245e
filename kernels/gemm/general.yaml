# A thread to an element of C. Legal for any shape.
name: general
source: general.kc

params:
  THREADS_M: [8, 1, 32]
  THREADS_N: [16, 4, 128]

constraints:
  - THREADS_M * THREADS_N == 128

workgroup: [THREADS_N, THREADS_M, 1]
# Every API allows 65535 groups on each axis.
groups:
  - min(ceil(n / THREADS_N), 65535)
  - min(ceil(m / THREADS_M), 65535)
  - min(batch, 65535)
