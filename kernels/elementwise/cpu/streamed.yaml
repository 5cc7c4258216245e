base: map.yaml
source: driver.c
entry: elementwise_streamed
depends: [loops.simd.c]

defines:
  MOVED: COUNT * DTYPE_BYTES * (2 if broadcast or OPERATION == RELU else 3)
