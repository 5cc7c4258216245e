# The f64 reference, for shapes at which the host is too slow.
name: reference
requires: [f64]
source: reference.kc

defines:
  TOTAL: "'f64'"

# The tuner passes a buffer that is laid out as y.
workspace:
  - {name: bound, type: f32, size: 1}

workgroup: [128]
groups: ["min(ceil(k * ALL_PIXELS / 128), 65535)"]
