# A workgroup to a row. Legal for any shape.
name: general
source: general.kc

params:
  THREADS: [64, 128, 256, 512, 1024]

default: {THREADS: 256}

defines:
  IN_RUNS: k % 16 == 0 and align(x) >= 16 and align(codes) >= 16
  # Every API allows 65535 groups on each axis.
  GROUPS: min(m, 65535)

constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or (k // THREADS + 64) * ceil(m / 65535) <= device.max_loop // 4

workgroup: [THREADS]
groups: [GROUPS]
