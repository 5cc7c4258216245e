# y = alpha op(A[m,n]) x + beta y, row-major; then the epilogue.
kernel: gemv
append: ../common/epilogue/epilogue.yaml

# DTYPE is the type of A, x and the bias. ACC is that of the sums, alpha and beta. OUT is that of y.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OUT: DTYPE}
  - {DTYPE: [f16, bf16], ACC: f32, OUT: f32, kernel: gemv_to_f32}

sizes:
  m:
  n:
  batch: 1
  trans: {flag: 0}
  lda: n
  incx: 1
  incy: 1
  # From one product of the batch to the next. For A or x, 0 gives them all the same one.
  stride_a: lda * m
  stride_x: incx * (m if trans else n)
  stride_y: incy * (n if trans else m)
  # Tunes and checks with a beta other than 0.
  accumulate: {flag: 0}

defines:
  X_LENGTH: m if trans else n
  Y_LENGTH: n if trans else m
  OUT_ELEMENTS: (batch - 1) * stride_y + (Y_LENGTH - 1) * incy + 1 if Y_LENGTH and batch else 0

rules:
  - lda >= n
  - incx >= 1
  - incy >= 1
  - batch <= 1 or stride_y > (Y_LENGTH - 1) * incy

args:
  - {type: u32, each: [m, n, batch, trans, lda, incx, incy, stride_a, stride_x, stride_y]}
  - {name: alpha, type: ACC, value: 1.5}
  - {name: beta, type: ACC, value: -0.75 if accumulate else 0}
  - name: a
    type: DTYPE
    access: in
    size: (batch - 1) * stride_a + (m - 1) * lda + n if m and n and batch else 0
  - name: x
    type: DTYPE
    access: in
    size: (batch - 1) * stride_x + (X_LENGTH - 1) * incx + 1 if X_LENGTH and batch else 0
  - name: y
    type: OUT
    access: out
    read_if: accumulate
    size: OUT_ELEMENTS
  - {name: bias, type: DTYPE, access: in, size: Y_LENGTH if bias else 0}

reference: {source: reference.c, entry: gemv_reference, on_device: reference.yaml}
flops: 2 * batch * m * n

# Where `ktune check` runs: on tile edges, in both layouts, with and without vector loads.
check_shapes:
  - {m: 1, n: 1}
  - {m: 5, n: 0, accumulate: 1}
  - {m: 0, n: 8, trans: 1, bias: 1}
  - {m: 67, n: [8200, 4099]}
  - {m: [1, 13], n: [3, 70], trans: [0, 1], batch: 3100, bias: 1, incx: [1, 2]}
  - {m: 2051, n: [264, 131], trans: 1}
  - {m: 3, n: [40008, 17001], batch: 2, accumulate: 1, activation: gelu, residual: 1}
  - {m: 3001, n: [24, 5], batch: 2, trans: 1, bias: 1}
  - {m: 520, n: 1040, trans: [0, 1], accumulate: 1, bias: 1, relu: 1}
  - {m: 31, n: 32, batch: 37, trans: [0, 1]}
  - {m: 530, n: 1032, lda: 1048, batch: 2, stride_x: 0, incy: 2, trans: [0, 1],
     activation: silu, residual: 1}
  - {m: 33, n: 72, batch: 3, stride_a: 0, incx: 3, stride_y: 101, trans: [0, 1], accumulate: 1}

# With no table, the first variant whose default config is legal runs.
variants:
  - short_rows.yaml
  - split_rows.yaml
  - rows.yaml
  - staged_rows.yaml
  - columns.yaml
  - split_columns.yaml
  - general.yaml
  - per_isa: [{name: direct, base: cpu/direct.yaml}, cpu/streamed.yaml]
  - {name: cublas, base: library.yaml, library: cublas}
  - name: clblast
    base: library.yaml
    library: clblast
    when: DTYPE == 'f32'
    # It reads y even when beta is 0, and so would keep a NaN.
    constraints:
      - a beta other than 0: accumulate
  - {name: openblas, base: library.yaml, library: openblas, when: DTYPE_BYTES >= 4}
  - name: onednn
    base: library.yaml
    library: onednn
    when: DTYPE != 'f64'
    constraints:
      - dense vectors: incx == 1 and incy == 1
