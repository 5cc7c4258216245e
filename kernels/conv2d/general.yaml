# A thread to an element of Y. Legal for any shape.
name: general
source: general.kc

params:
  THREADS: [128, 64]

defines:
  ALL_GROUPS: ceil(k * ALL_PIXELS / THREADS)

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(ALL_GROUPS, 65535)", ceil(ALL_GROUPS / 65535)]
tiles: [k * ALL_PIXELS / THREADS]
