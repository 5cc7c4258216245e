# A thread to an element of y. Legal for any shape.
name: general
source: general.kc

params:
  THREADS: [64, 32, 128]

constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or X_LENGTH <= device.max_loop * 7 // 8

workgroup: [THREADS, 1, 1]
# Every API allows 65535 groups on each axis.
groups:
  - min(ceil(Y_LENGTH / THREADS), 65535)
  - min(batch, 65535)
