# c = a + b, a - b, a b, a / b, an activation of a, or silu(a) b, over [outer, n, inner]. c may be a
# or b.
kernel: add

types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OPERATION: ADD}
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OPERATION: SUB, kernel: sub}
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OPERATION: MUL, kernel: mul}
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OPERATION: DIV, kernel: div}
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OPERATION: RELU, kernel: relu}
  - {DTYPE: [f32, f16, bf16], ACC: f32, OPERATION: GELU, kernel: gelu}
  - {DTYPE: [f32, f16, bf16], ACC: f32, OPERATION: SILU, kernel: silu}
  - {DTYPE: [f32, f16, bf16], ACC: f32, OPERATION: SWIGLU, kernel: swiglu}

sizes:
  outer: 1
  n:
  inner: 1
  # b has only n elements, which are repeated along the other two axes.
  broadcast: {flag: 0}
  # Strides, in elements, for any other layout or broadcast.
  a_outer: n * inner
  a_n: inner
  a_inner: 1
  b_outer: 0 if broadcast else n * inner
  b_n: 1 if broadcast else inner
  b_inner: 0 if broadcast else 1
  c_outer: n * inner
  c_n: inner
  c_inner: 1
  # Further axes outside those, for strides that three can't describe: [n6, n5, n4, outer, ...].
  n4: 1
  n5: 1
  n6: 1
  a_n4: outer * n * inner
  a_n5: n4 * outer * n * inner
  a_n6: n5 * n4 * outer * n * inner
  b_n4: 0 if broadcast else outer * n * inner
  b_n5: 0 if broadcast else n4 * outer * n * inner
  b_n6: 0 if broadcast else n5 * n4 * outer * n * inner
  c_n4: outer * n * inner
  c_n5: n4 * outer * n * inner
  c_n6: n5 * n4 * outer * n * inner

defines:
  ADD: 0
  SUB: 1
  MUL: 2
  DIV: 3
  RELU: 4
  GELU: 5
  SILU: 6
  SWIGLU: 7
  IS_UNARY: RELU <= OPERATION <= SILU
  # For the epilogue's activations.
  TOTAL: ACC
  TOTAL_BYTES: ACC_BYTES
  SMOOTH_ACTIVATION: OPERATION > RELU
  # The operands are a, b and c. Each has strides for two sets of three axes.
  AXES: 3
  OPERANDS: 3
  IS_STACKED: n4 * n5 * n6 != 1
  COUNT: n6 * n5 * n4 * outer * n * inner
  A_IS_DENSE: >-
    (inner == 1 or a_inner == 1) and (n == 1 or a_n == inner)
    and (outer == 1 or a_outer == n * inner) and not IS_STACKED
  B_IS_DENSE: >-
    (inner == 1 or b_inner == 1) and (n == 1 or b_n == inner)
    and (outer == 1 or b_outer == n * inner) and not IS_STACKED
  C_IS_DENSE: >-
    (inner == 1 or c_inner == 1) and (n == 1 or c_n == inner)
    and (outer == 1 or c_outer == n * inner) and not IS_STACKED
  A_EXTENT: >-
    COUNT and (n6 - 1) * a_n6 + (n5 - 1) * a_n5 + (n4 - 1) * a_n4
    + (outer - 1) * a_outer + (n - 1) * a_n + (inner - 1) * a_inner + 1
  B_EXTENT: >-
    COUNT and (n6 - 1) * b_n6 + (n5 - 1) * b_n5 + (n4 - 1) * b_n4
    + (outer - 1) * b_outer + (n - 1) * b_n + (inner - 1) * b_inner + 1
  C_EXTENT: >-
    COUNT and (n6 - 1) * c_n6 + (n5 - 1) * c_n5 + (n4 - 1) * c_n4
    + (outer - 1) * c_outer + (n - 1) * c_n + (inner - 1) * c_inner + 1

rules:
  - disjoint(n6, c_n6, n5, c_n5, n4, c_n4, outer, c_outer, n, c_n, inner, c_inner)

args:
  - type: u32
    each: [OPERATION, outer, n, inner, a_outer, a_n, a_inner, b_outer, b_n, b_inner, c_outer, c_n,
           c_inner, n4, n5, n6, a_n4, a_n5, a_n6, b_n4, b_n5, b_n6, c_n4, c_n5, c_n6]
  - {name: a, type: DTYPE, access: in, size: A_EXTENT}
  - {name: b, type: DTYPE, access: in, size: 0 if IS_UNARY else B_EXTENT}
  - {name: c, type: DTYPE, access: out, size: C_EXTENT}

reference: {source: reference.c, entry: elementwise_reference}
flops: COUNT

# Where `ktune check` runs: on tile edges, and with each way to reach an operand.
check_shapes:
  - {n: [0, 1, 4096, 70003]}
  - {outer: 37, n: [132, 131], broadcast: 1}
  - {outer: 23, n: 5, inner: [48, 49, 2], broadcast: 1}
  - {outer: 9, n: 7, inner: 68, a_outer: 0, b_n: 0, c_outer: 512, c_n: 72}
  - {n: 65, inner: 67, a_n: 1, a_inner: 65, c_n: 140, c_inner: 2}
  - {outer: 2, n: 41, inner: 150, b_n: 1, b_inner: 41, a_outer: 13000, a_n: 310, a_inner: 2}
  - {n4: 2, outer: 3, n: 67, inner: 33, a_n: 1, a_inner: 67, b_n4: 0}
  - {n6: 2, n5: 3, n4: 5, outer: 3, n: 7, inner: [20, 3], a_n5: 0, b_n4: 0, b_n: 0, b_n6: 1}

variants:
  - turned.yaml
  - fours.yaml
  - per_isa: [{name: tiled, base: cpu/tiled.yaml}, cpu/streamed.yaml]
  - onednn.yaml
