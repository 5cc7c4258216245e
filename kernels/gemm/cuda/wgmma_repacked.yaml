# wgmma, for operands whose rows are not aligned to 16 bytes.
name: wgmma_repacked
base: wgmma.yaml

defines:
  REPACKS: 1

launches:
  - repack.yaml
  - {source: wgmma.cu, workgroup: [THREADS], groups: [BLOCKS], dynamic_shared: SHARED_BYTES}
