base: ../common/reference/on_device.yaml
source: reference.kc

defines:
  SIDE: 1 if m <= 1 else 16
  TOTAL: "'f64'"

workgroup: [64, 1, 1]
groups:
  - min(ceil(n / 64), 65535)
  - min(ceil(m / SIDE), 65535)
