# Up to a subgroup to a row, which it loads at once; and so many rows to a workgroup.
name: short_rows
base: ../common/portable/lines.yaml
source: sum.kc

params:
  THREADS: [256, 128]
  # The 16 bytes that each thread has on their way.
  DEPTH: [4, 2, 8]

defines:
  LOADS: min(DEPTH if PACK > 1 else 4 * DEPTH, 2 ** ceil(log2(LENGTH)))
  MOST_TEAM: 32

constraints:
  - short rows, along the last axis: inner == 1 and STEPS == 1
