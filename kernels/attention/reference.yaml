# The f64 reference, for shapes at which the host is too slow.
name: reference
requires: [f64]
source: reference.kc

defines:
  HAS_MASK: mask
  HAS_LENGTHS: lengths
  JOBS: QUERIES * ceil(dv / 16)

# The tuner passes a buffer that is laid out as y.
workspace:
  - {name: bound, type: f32, size: 1}

workgroup: [64, 1, 1]
groups: ["min(ceil(JOBS / 64), 65535)", ceil(JOBS / 64 / 65535)]
