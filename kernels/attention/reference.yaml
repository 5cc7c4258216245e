base: ../common/reference/on_device.yaml
source: reference.kc

defines:
  HAS_MASK: mask
  HAS_LENGTHS: lengths
  JOBS: QUERIES * ceil(dv / 16)

workgroup: [64, 1, 1]
groups: ["min(ceil(JOBS / 64), 65535)", ceil(JOBS / 64 / 65535)]
