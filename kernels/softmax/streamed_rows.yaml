# A workgroup to a row that is too long for its registers.
name: streamed_rows
base: ../reduce/lines.yaml
source: streamed.kc

params:
  THREADS: [512, 256, 1024]

defines:
  LOADS: 4 if PACK > 1 else 8

constraints:
  - inner == 1 and STEPS > 2 and NEEDS_NO_SPLIT
