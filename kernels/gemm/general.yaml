# A thread to an element of C. Legal for any shape.
name: general
source: general.kc

params:
  THREADS_M: [8, 1, 2, 4, 16, 32]
  THREADS_N: [16, 1, 4, 8, 32, 64, 128]

constraints:
  - 32 <= THREADS_M * THREADS_N <= 256

workgroup: [THREADS_N, THREADS_M, 1]
# Every API allows 65535 groups on each axis.
groups:
  - min(ceil(n / THREADS_N), 65535)
  - min(ceil(m / THREADS_M), 65535)
  - min(batch, 65535)
