# A workgroup to a strip of columns that are too long for its registers.
name: streamed_columns
base: ../common/portable/lines.yaml
source: streamed.kc

params:
  THREADS: [256, 512]
  STRIP: [8, 32]

defines:
  IN_ROWS: 0
  LOADS: 4
  MOST_ACROSS: STRIP

constraints:
  - many long columns, along an axis that is not the last:
      inner != 1 and STEPS > 2 and NEEDS_NO_SPLIT
