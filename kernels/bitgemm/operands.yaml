# What the variants that use operands.kh share.
defines:
  # Whether the rows are whole runs, which can be loaded 16 bytes at a time.
  A_IN_RUNS: k % 128 == 0 and align(a) >= 16
  B_IN_RUNS: k % 128 == 0 and align(b) >= 16

args:
  - {type: u32, each: [A_IN_RUNS, B_IN_RUNS]}
