# A workgroup to a row that is too long for its registers.
name: streamed_rows
base: ../common/portable/lines.yaml
source: streamed.kc

params:
  THREADS: [512, 256, 1024]

defines:
  LOADS: 8 if PACK == 1 else 2 if PACK == 8 and 0 < device.registers <= 128 else 4

constraints:
  - many long rows, along the last axis: inner == 1 and STEPS > 2 and NEEDS_NO_SPLIT
