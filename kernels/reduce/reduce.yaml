# y[outer, inner] = the sum or the mean along the middle axis of x[outer, n, inner].
kernel: reduce_sum

# Of x and y, and of the sums.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, IS_MEAN: 0}
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, IS_MEAN: 1, kernel: reduce_mean}

sizes:
  n:
  outer: 1
  inner: 1
  # Between the passes over several axes, a half is kept as f32.
  wide_x: {flag: 0}
  wide_y: {flag: 0}

defines:
  X_TYPE: ACC if wide_x else DTYPE
  Y_TYPE: ACC if wide_y else DTYPE
  MAY_PACK: align(x) >= 16 and not wide_x

rules:
  - DTYPE != ACC or not (wide_x or wide_y)

args:
  - {type: u32, each: [n, outer, inner]}
  - {name: divisor, type: ACC, value: n if IS_MEAN else 1}
  - {name: x, type: X_TYPE, access: in, size: outer * n * inner}
  - {name: y, type: Y_TYPE, access: out, size: outer * inner}

reference: {source: reference.c, entry: reduce_reference}
flops: outer * n * inner
bytes: outer * inner * (n * (4 if wide_x else DTYPE_BYTES) + (4 if wide_y else DTYPE_BYTES))

# Where `ktune check` runs: on the edges of teams, steps and slices, with and without vector loads.
check_shapes:
  - {n: 1}
  - {n: 0, outer: 3, inner: [1, 5]}
  - {n: [40, 7], outer: 131}
  - {n: [4104, 1025], outer: 5}
  - {n: [300008, 70001], outer: 2}
  - {n: 33, outer: 3, inner: [264, 131]}
  - {n: 9001, outer: 2, inner: [24, 3]}

# With no table, the first variant whose default config is legal runs.
variants:
  - short_rows.yaml
  - rows.yaml
  - split_rows.yaml
  - columns.yaml
  - split_columns.yaml
  - general.yaml
  - per_isa: cpu/sum.yaml
  - onednn.yaml
