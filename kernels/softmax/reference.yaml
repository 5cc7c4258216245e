base: ../common/reference/on_device.yaml
source: reference.kc

workgroup: [128, 1, 1]
groups: ["min(outer * inner, 65535)"]
