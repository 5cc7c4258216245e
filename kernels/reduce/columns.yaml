# Up to a workgroup to a strip of columns.
name: columns
base: ../common/portable/lines.yaml
source: sum.kc

params:
  THREADS: [256, 512]
  # The widest strip, in packs.
  STRIP: [32, 8]
  LOADS: [8, 4]

defines:
  IN_ROWS: 0
  MOST_ACROSS: STRIP

constraints:
  - columns too short or too many to split, along an axis that is not the last:
      inner != 1 and NEEDS_NO_SPLIT
