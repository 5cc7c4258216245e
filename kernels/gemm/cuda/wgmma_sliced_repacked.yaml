# wgmma_sliced, for operands whose rows are not aligned to 16 bytes.
name: wgmma_sliced_repacked
base: wgmma_sliced.yaml

defines:
  REPACKS: 1

launches:
  - source: repack.cu
    pass: [m, n, k, batch, lda, ldb, stride_a, stride_b, a, b, packed_a, packed_b]
    workgroup: [256]
    groups: [REPACK_GROUPS]
  - source: wgmma_sliced.cu
    workgroup: [THREADS]
    groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * SLICES]
    dynamic_shared: SHARED_BYTES
  - source: ../sum_partials.kc
    pass: [m, n, batch, ldc, stride_c, has_bias, relu, alpha, beta, c, bias, slices, whole_rows,
           partial]
    workgroup: [SUM_WIDTH, SUM_WAYS]
    groups: [SUM_GROUPS, batch]
    shared: [{name: shares, type: ACCx4, size: SUM_WIDTH * SUM_WAYS}]
