# The f64 reference, for shapes at which the host is too slow.
base: ../common/reference/product.yaml
source: reference.kc

defines:
  SIDE: 1

workgroup: [1, 64, 1]
groups:
  - 1
  - min(ceil(Y_LENGTH / 64), 65535)
  - min(batch, 65535)
