# What the variants that hold lines in registers share. Each gives WORDS, the registers that a
# thread may fill with terms.
base: ../common/portable/lines.yaml
source: held.kc

defines:
  LOADS: min(WORDS * 4 // (ACC_BYTES * PACK), 2 ** ceil(log2(LENGTH)))

constraints:
  - lines that fit in its threads' registers: STEPS == 1
