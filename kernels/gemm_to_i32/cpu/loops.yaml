base: ../../common/cpu/jobs.yaml
source: driver.c
entry: gemm_to_i32_on_host

defines:
  WORK: m * n * k

args:
  # The columns of an item.
  - {name: strip, type: u32, value: 32 if trans_b else 256}
