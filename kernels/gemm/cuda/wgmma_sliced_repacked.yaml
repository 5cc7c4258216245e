# wgmma_sliced, for operands whose rows are not aligned to 16 bytes.
name: wgmma_sliced_repacked
base: wgmma_sliced.yaml

defines:
  REPACKS: 1

launches:
  - repack.yaml
  - source: wgmma_sliced.cu
    workgroup: [THREADS]
    groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * SLICES]
    dynamic_shared: SHARED_BYTES
  - ../../common/portable/product/sum_partials.yaml
