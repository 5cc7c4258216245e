base: ../../common/cpu/jobs.yaml
source: driver.c
entry: argmax_on_host

defines:
  WORK: outer * n * inner
