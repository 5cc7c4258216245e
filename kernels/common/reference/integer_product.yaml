# For shapes at which the host is too slow.
name: reference
base: product.yaml
source: ../../gemm_to_i32/reference.kc

defines:
  SIDE: 8

constraints:
  - sizes that fit in 32 bits: max(m, n) * k < 2 ** 32

groups:
  - ceil(n / (8 * SIDE))
  - min(ceil(m / (8 * SIDE)), 65535)
