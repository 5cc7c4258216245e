# The device's reference for a product of integers, for shapes at which the host is too slow.
#
# Needs: product.yaml as an earlier base; m, n and k.
# Gives: the grid of integer_product.kc.

defines:
  SIDE: 8

constraints:
  - sizes that fit in 32 bits: max(m, n) * k < 2 ** 32

groups:
  - ceil(n / (8 * SIDE))
  - min(ceil(m / (8 * SIDE)), 65535)
