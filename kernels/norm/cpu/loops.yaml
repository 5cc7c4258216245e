base: ../../common/cpu/jobs.yaml
source: driver.c
entry: norm_on_host

defines:
  WORK: outer * n
