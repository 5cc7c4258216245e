# Up to a subgroup to a row, and so many rows to a workgroup.
name: short_rows
base: held.yaml

params:
  THREADS: [128, 256]
  WORDS: [16, 8, 32]

defines:
  MOST_TEAM: 32

constraints:
  - the last axis: inner == 1
