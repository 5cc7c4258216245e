# Threads share the rows.
base: ../../common/cpu/isa.yaml
source: driver.c
entry: quantize_rows_on_host

params:
  # The elements that are worth another thread.
  GRAIN: [16384, 65536, 262144]

default: {GRAIN: 65536}

args:
  - {name: grain, type: u32, value: GRAIN}
