base: ../../common/cpu/jobs.yaml
source: driver.c
entry: rope_on_host

defines:
  WORK: COUNT
