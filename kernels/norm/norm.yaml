# Normalizes each row of h[outer, n], where h = x + residual:
#
#   rms_norm     y = h / sqrt(mean(h^2) + epsilon) * scale + bias
#   layer_norm   the same of h - mean(h)
#
# y may be x, and `total`, which receives h, may be x or the residual.
kernel: rms_norm

types:
  - {DTYPE: [f32, f16, bf16], ACC: f32, IS_CENTRED: 0}
  - {DTYPE: [f32, f16, bf16], ACC: f32, IS_CENTRED: 1, kernel: layer_norm}

sizes:
  n:
  outer: 1
  unscaled: {flag: 0}
  bias: {flag: 0}
  total: {flag: 0}
  residual: {flag: 0}

defines:
  HAS_SCALE: not unscaled
  HAS_BIAS: bias
  HAS_TOTAL: total
  HAS_RESIDUAL: residual

args:
  - {type: u32, each: [n, outer, IS_CENTRED]}
  - {name: epsilon, type: f32, value: 1 / 100000}
  - {name: x, type: DTYPE, access: in, size: outer * n}
  - {name: y, type: DTYPE, access: out, size: outer * n}
  - {name: scale, type: DTYPE, access: in, size: n * HAS_SCALE}
  - {name: bias, type: DTYPE, access: in, size: n * bias}
  - {name: total, type: DTYPE, access: out, size: outer * n * total}
  - {name: residual, type: DTYPE, access: in, size: outer * n * residual}

reference: {source: reference.c, entry: norm_reference}
flops: 4 * outer * n

check_shapes:
  - {n: [0, 1], outer: 3}
  - {n: [40, 7], outer: 131, bias: 1}
  - {n: [4104, 1025], outer: 5, residual: 1, total: 1}
  - {n: [70008, 33001], outer: 2, residual: 1, bias: 1}
  - {n: 576, unscaled: 1}

variants:
  - rows.yaml
  - per_isa: cpu/loops.yaml
  - onednn.yaml
