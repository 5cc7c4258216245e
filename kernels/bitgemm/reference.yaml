# For shapes at which the host is too slow.
name: reference
base: ../gemm_to_i32/reference.yaml
source: reference.kc
