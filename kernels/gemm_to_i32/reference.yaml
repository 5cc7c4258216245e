# For shapes at which the host is too slow.
base: [../common/reference/product.yaml, ../common/reference/integer_product.yaml]
source: reference.kc
