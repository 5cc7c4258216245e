# A thread to an element of Y. Legal for any shape and layout.
name: general
source: general.kc

workgroup: [64, 1, 1]
# Every API allows 65535 groups on each axis.
groups:
  - min(ceil(n / 64), 65535)
  - min(m, 65535)
