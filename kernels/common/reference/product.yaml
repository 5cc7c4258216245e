# The device's f64 reference for a product, for shapes at which the host is too slow.
#
# Needs: m, n and batch.
# Gives: SIDE, the grid of product.kc, and the workspace `bound`.
base: on_device.yaml
source: product.kc

defines:
  SIDE: 4
  TOTAL: "'f64'"

workgroup: [8, 8, 1]
groups:
  - min(ceil(n / (8 * SIDE)), 65535)
  - min(ceil(m / (8 * SIDE)), 65535)
  - min(batch, 65535)
