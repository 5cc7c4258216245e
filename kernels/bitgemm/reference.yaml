# For shapes at which the host is too slow.
name: reference
base: ../common/reference/integer_product.yaml
source: reference.kc
