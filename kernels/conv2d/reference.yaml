base: ../common/reference/on_device.yaml
source: reference.kc

defines:
  TOTAL: "'f64'"

workgroup: [128]
groups: ["min(ceil(k * ALL_PIXELS / 128), 65535)"]
