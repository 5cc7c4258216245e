# Several workgroups to a row, for one long row or a few.
name: split_rows
base: split.yaml

params:
  THREADS: [256, 512]
  DEPTH: [4, 8]
  WAVES: [8, 4, 16]

defines:
  LOADS: DEPTH if PACK > 1 else 4 * DEPTH

constraints:
  - a few long rows, along the last axis: inner == 1 and SLICES > 1
