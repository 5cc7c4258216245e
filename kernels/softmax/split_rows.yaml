# Several workgroups to a row, for a few very long rows.
name: split_rows
base: split.yaml

params:
  THREADS: [256, 512]
  DEPTH: [4, 2]
  WAVES: [4, 8, 16]

defines:
  LOADS: DEPTH if PACK > 1 else 2 * DEPTH

constraints:
  - a few long rows, along the last axis: inner == 1 and SLICES > 1
