# Threads share the rows.
base: ../../cpu/common.yaml
source: driver.c
entry: quantize_rows_on_host
depends: [row.h, row.simd.c]

params:
  # The elements that are worth another thread.
  GRAIN: [16384, 65536, 262144]

default: {GRAIN: 65536}

args:
  - {name: grain, type: u32, value: GRAIN}
