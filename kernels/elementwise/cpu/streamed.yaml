base: ../../common/cpu/map.yaml
source: driver.c
entry: elementwise_streamed

defines:
  MOVED: COUNT * DTYPE_BYTES * (2 if broadcast or OPERATION == RELU else 3)
