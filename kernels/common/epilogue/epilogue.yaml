# The epilogue of gemm, gemv, qgemm and conv2d, whose manifests append this file:
#
#   result = activation(sum + bias + residual)
#
# Needs: a buffer `bias`; the type OUT; and OUT_ELEMENTS, the size of the result's buffer.
# Gives: the sizes, defines and arguments below. The residual is laid out as the result is.
sizes:
  bias: {flag: 0}
  # activation=relu is stored as this flag.
  relu: {flag: 0}
  # In the order of ktune_activation.
  activation: {one_of: [none, relu, gelu, silu]}
  residual: {flag: 0}

rules:
  - not relu or not activation

defines:
  # A variant that can't fuse any of this has the constraint `not HAS_EPILOGUE`.
  HAS_EPILOGUE: bias or relu or activation or residual
  HAS_BIAS: bias
  HAS_RESIDUAL: residual
  ACTIVATION: relu or activation
  # ReLU costs one test, so a program serves with it and without. The others are compiled in.
  SMOOTH_ACTIVATION: activation if activation > 1 else 0
  # The type that the epilogue computes in.
  TOTAL: "'f64' if DTYPE == 'f64' else 'f32'"
  TOTAL_BYTES: 8 if TOTAL == 'f64' else 4

args:
  - {name: residual, type: OUT, access: in, size: OUT_ELEMENTS if residual else 0}
  - {name: has_bias, type: u32, value: bias}
  - {name: activation, type: u32, value: ACTIVATION}
