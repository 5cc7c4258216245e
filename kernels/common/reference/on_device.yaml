# The base of a kernel's f64 reference, for shapes at which the host is too slow.
#
# Needs: a source and a grid.
# Gives: the workspace `bound`, for which the tuner passes a buffer that is laid out as the output.
name: reference
requires: [f64]

workspace:
  - {name: bound, type: f32, size: 1}
