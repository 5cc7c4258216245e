# C[m,n] = alpha op(A)[m,k] op(B)[k,n] + beta C, row-major; then the epilogue.
kernel: gemm
append: ../common/epilogue/epilogue.yaml

# DTYPE is the type of A, B and the bias. ACC is that of the sums, alpha and beta. OUT is that of C.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OUT: DTYPE}
  - {DTYPE: [f16, bf16], ACC: f32, OUT: f32, kernel: gemm_to_f32}
  # B is in the panels of ktune_prepare_weights.
  - DTYPE: f32
    ACC: f32
    OUT: f32
    kernel: gemm_prepared
    PREPARED: 1
    variants: [{name: avx512_panels, base: cpu/panels.yaml, requires: [avx512], defines: {AMX: 0}}]
    check_shapes: &prepared_shapes
      - {m: [1, 33], n: 17, k: [0, 9], trans_b: 1}
      - {m: 129, n: 127, k: 1331, trans_a: [0, 1], trans_b: 1, accumulate: 1}
      - {m: [5, 400], n: 420, k: 544, trans_b: 1, bias: 1, activation: silu, residual: 1}
      - {m: 31, n: 64, k: 530, trans_b: 1, lda: 535, ldc: 67, batch: 3, stride_b: 0}
  - DTYPE: bf16
    ACC: f32
    OUT: bf16
    kernel: gemm_prepared
    PREPARED: 1
    variants: &prepared_pairs
      - {name: amx_panels, base: cpu/panels.yaml, requires: [avx512, amx], defines: {AMX: 1}}
      - {name: avx512_panels, base: cpu/panels.yaml, requires: [avx512, bf16_dot], defines: {AMX: 0}}
    check_shapes: *prepared_shapes
  - {DTYPE: bf16, ACC: f32, OUT: f32, kernel: gemm_prepared_to_f32, PREPARED: 1,
     variants: *prepared_pairs, check_shapes: *prepared_shapes}

sizes:
  m:
  n:
  k:
  batch: 1
  trans_a: {flag: 0}
  trans_b: {flag: 0}
  lda: m if trans_a else k
  ldb: k if trans_b else n
  ldc: n
  stride_a: lda * (k if trans_a else m)
  stride_b: ldb * (n if trans_b else k)
  stride_c: ldc * m
  # Tunes and checks with a beta other than 0.
  accumulate: {flag: 0}

defines:
  PREPARED: 0
  PANEL_WORDS: 16 * ceil(k * DTYPE_BYTES / 64)
  A_ROWS: k if trans_a else m
  A_COLUMNS: m if trans_a else k
  B_ROWS: n if trans_b else k
  B_COLUMNS: k if trans_b else n
  OUT_ELEMENTS: (batch - 1) * stride_c + (m - 1) * ldc + n if m and n and batch else 0

rules:
  - lda >= A_COLUMNS
  - ldb >= B_COLUMNS
  - ldc >= n
  - batch <= 1 or stride_c >= (m - 1) * ldc + n
  - not PREPARED or trans_b and ldb == k and (batch <= 1 or stride_b == 0)

# Every variant loops over k, and needs a few more iterations for the rest of its work.
constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or k <= device.max_loop * 7 // 8

args:
  - type: u32
    each: [m, n, k, batch, trans_a]
  # 2 for a B in panels.
  - {name: trans_b, type: u32, value: 2 if PREPARED else trans_b}
  - {type: u32, each: [lda, ldb, ldc, stride_a, stride_b, stride_c]}
  - {name: alpha, type: ACC, value: 1.5}
  - {name: beta, type: ACC, value: -0.75 if accumulate else 0}
  - name: a
    type: DTYPE
    access: in
    size: (batch - 1) * stride_a + (A_ROWS - 1) * lda + A_COLUMNS if m and k and batch else 0
  - name: b
    type: DTYPE
    access: in
    size: >-
      ceil(n / 16) * PANEL_WORDS * 64 // DTYPE_BYTES if PREPARED else
      (batch - 1) * stride_b + (B_ROWS - 1) * ldb + B_COLUMNS if n and k and batch else 0
  - name: c
    type: OUT
    access: out
    read_if: accumulate
    size: OUT_ELEMENTS
  - {name: bias, type: DTYPE, access: in, size: n if bias else 0}

reference: {source: reference.c, entry: gemm_reference, on_device: ../common/reference/product.yaml}
flops: 2 * batch * m * n * k

# Where `ktune check` runs: on tile edges, in every layout, with and without beta.
check_shapes:
  - {m: 1, n: 1, k: 1}
  - {m: 33, n: 17, k: [0, 9]}
  - {m: 5, n: 3, k: 0, accumulate: 1}
  - {m: 128, n: 128, k: 512, trans_a: [0, 1], trans_b: [0, 1]}
  - {m: 129, n: 127, k: 531, trans_a: [0, 1], trans_b: [0, 1], accumulate: 1}
  - {m: 132, n: 260, k: 516, accumulate: 1}
  - {m: 136, n: 264, k: 520, ldc: 272, batch: 2, activation: gelu, residual: 1}
  - {m: 40, n: 72, k: 520, bias: 1, relu: 1}
  - {m: 40, n: 73, k: 520, bias: 1, activation: silu, residual: 1}
  - {m: 1, n: 300, k: 1025, trans_b: [0, 1]}
  - {m: 300, n: 1, k: 1025, trans_a: [0, 1]}
  - {m: 12, n: 136, k: 4100, trans_a: [0, 1], trans_b: [0, 1]}
  - {m: 136, n: 12, k: 4100, trans_a: [0, 1], trans_b: [0, 1], bias: 1}
  - {m: 3, n: 2, k: 40001, accumulate: 1}
  - {m: 136, n: 264, k: 72, batch: 35, trans_b: 1}
  - {m: [197, 300], n: 250, k: 64, trans_b: 1, bias: 1, residual: 1}
  - {m: 15, n: [3, 49, 115], k: 23, trans_a: [0, 1], trans_b: [0, 1], batch: 70, accumulate: 1}
  - {m: 2005, n: 5, k: 3, bias: 1, relu: 1}
  - {m: 1, n: [1, 9], k: 83, trans_b: 1, batch: 3100, bias: [0, 1]}
  - {m: [130, 8500], n: 60, k: 520}
  - {m: 31, n: 33, k: 530, lda: 535, ldb: 37, ldc: 41, batch: 3, stride_c: 1300}
  - {m: 64, n: 64, k: 512, lda: 520, ldb: 72, ldc: 68, batch: 2, stride_b: 0, accumulate: 1}

# With no table, the first variant whose default config is legal runs.
variants:
  - small.yaml
  - cuda/wgmma_fitted.yaml
  - cuda/wgmma_fitted_slices.yaml
  - cuda/wgmma_sliced.yaml
  - cuda/wgmma.yaml
  # For operands whose rows are not aligned to 16 bytes.
  - name: wgmma_sliced_repacked
    base: cuda/wgmma_sliced.yaml
    defines: {REPACKS: 1}
    launches:
      - cuda/repack.yaml
      - cuda/sliced_launch.yaml
      - ../common/portable/product/sum_partials.yaml
  - name: wgmma_repacked
    base: cuda/wgmma.yaml
    defines: {REPACKS: 1}
    launches: [cuda/repack.yaml, cuda/persistent_launch.yaml]
  - cuda/wgmma_gathered.yaml
  - cuda/mma_piped.yaml
  - {name: mma_cluster, base: [cuda/mma.yaml, cuda/mma_cluster.yaml]}
  - cuda/mma.yaml
  - streamed.yaml
  - {base: ../common/portable/matrices/cooperative.yaml, when: DTYPE == 'f16'}
  - {base: ../common/portable/matrices/cooperative.yaml, when: DTYPE == 'bf16', requires: [bf16_matrices]}
  - split.yaml
  - ../common/portable/product/blocked.yaml
  - general.yaml
  - {name: amx, base: cpu/dots.yaml, requires: [avx512, amx], defines: {AMX: 1}}
  - {name: avx512_dots, base: cpu/dots.yaml, requires: [avx512, bf16_dot], defines: {AMX: 0}}
  - {name: avx512_direct, base: cpu/direct.yaml, requires: [avx512], defines: {ISA: AVX512}}
  - {name: avx512_streamed, base: cpu/streamed.yaml, requires: [avx512], defines: {ISA: AVX512}}
  - cpu/avx512.yaml
  - {name: avx2_direct, base: cpu/direct.yaml, requires: [avx2], defines: {ISA: AVX2}}
  - {name: avx2_streamed, base: cpu/streamed.yaml, requires: [avx2], defines: {ISA: AVX2}}
  - cpu/avx2.yaml
  - {name: neon_direct, base: cpu/direct.yaml, requires: [neon], defines: {ISA: NEON}}
  - {name: neon_streamed, base: cpu/streamed.yaml, requires: [neon], defines: {ISA: NEON}}
  - cpu/neon.yaml
  - {name: portable_direct, base: cpu/direct.yaml, defines: {ISA: PORTABLE}}
  - {name: portable_streamed, base: cpu/streamed.yaml, defines: {ISA: PORTABLE}}
  - cpu/portable.yaml
  - {name: cublas, base: library.yaml, library: cublas}
  - name: cublaslt
    base: library.yaml
    library: cublaslt
    params: {ALGORITHM: range(16)}
    defines: {CHOICE: ALGORITHM}
  - {name: onednn, base: library.yaml, library: onednn, when: DTYPE != 'f64'}
  - {name: clblast, base: library.yaml, library: clblast, when: DTYPE == 'f32'}
  - {name: openblas, base: library.yaml, library: openblas, when: DTYPE_BYTES >= 4}
