# The device's f64 reference for a product, for shapes at which the host is too slow.
#
# Needs: m, n and batch.
# Gives: SIDE, the grid of product.kc, and the workspace `bound`.
name: reference
requires: [f64]
source: product.kc

defines:
  SIDE: 4
  TOTAL: "'f64'"

# The tuner passes a buffer that is laid out as c.
workspace:
  - {name: bound, type: f32, size: 1}

workgroup: [8, 8, 1]
groups:
  - min(ceil(n / (8 * SIDE)), 65535)
  - min(ceil(m / (8 * SIDE)), 65535)
  - min(batch, 65535)
