base: ../../common/cpu/map.yaml
source: streamed.c
entry: elementwise_streamed

defines:
  MOVED: COUNT * DTYPE_BYTES * (2 if broadcast or IS_UNARY else 3)
  WORK: 32 * COUNT if SMOOTH_ACTIVATION else MOVED

constraints:
  - at most three axes: not IS_STACKED
