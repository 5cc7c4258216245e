base: ../../common/cpu/jobs.yaml
source: driver.c
entry: pool_on_host

defines:
  WORK: n * c * h * w
