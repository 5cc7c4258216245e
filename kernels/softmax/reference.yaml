# The f64 reference, for shapes at which the host is slow.
name: reference
requires: [f64]
source: reference.kc

# The tuner passes a buffer that is laid out as y.
workspace:
  - {name: bound, type: f32, size: 1}

workgroup: [128, 1, 1]
groups: ["min(outer * inner, 65535)"]
