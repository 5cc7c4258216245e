# The f64 reference, for shapes at which the host is too slow.
name: reference
requires: [f64]
source: reference.kc

defines:
  SIDE: 1 if m <= 1 else 16
  TOTAL: "'f64'"

# The tuner passes a buffer that is laid out as y.
workspace:
  - {name: bound, type: f32, size: 1}

workgroup: [64, 1, 1]
groups:
  - min(ceil(n / 64), 65535)
  - min(ceil(m / SIDE), 65535)
