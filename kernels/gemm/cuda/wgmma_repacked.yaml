# wgmma, for operands whose rows are not aligned to 16 bytes.
name: wgmma_repacked
base: wgmma.yaml

defines:
  REPACKS: 1

launches:
  - source: repack.cu
    pass: [m, n, k, batch, lda, ldb, stride_a, stride_b, a, b, packed_a, packed_b]
    workgroup: [256]
    groups: [REPACK_GROUPS]
  - {source: wgmma.cu, workgroup: [THREADS], groups: [BLOCKS], dynamic_shared: SHARED_BYTES}
