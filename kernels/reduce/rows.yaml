# Up to a workgroup to a row.
name: rows
base: ../common/portable/lines.yaml
source: sum.kc

params:
  THREADS: [256, 128, 512]
  DEPTH: [4, 8]

defines:
  LOADS: DEPTH if PACK > 1 else 4 * DEPTH

constraints:
  - long rows that are too many to split, along the last axis:
      inner == 1 and LENGTH > 32 and NEEDS_NO_SPLIT
