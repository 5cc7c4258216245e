# For strides, and for short rows that don't follow each other.
base: ../../common/cpu/isa.yaml
source: tiled.c
entry: elementwise_tiled

params:
  # The KiB of the result for which a thread is woken.
  SHARE: [64, 256]

defines:
  # With an inner size of 1, rows run along n.
  ROW: n if inner == 1 else inner
  A_STEP: a_n if inner == 1 else a_inner
  B_STEP: 0 if IS_UNARY else b_n if inner == 1 else b_inner
  HAS_EVEN_ROWS: ROW % 16 == 0 or ROW >= 2048
  A_STREAMS: A_STEP == 0 and ROW >= 16 or A_STEP == 1 and (HAS_EVEN_ROWS or A_IS_DENSE)
  B_STREAMS: B_STEP == 0 and ROW >= 16 or B_STEP == 1 and (HAS_EVEN_ROWS or B_IS_DENSE)

constraints:
  - strides or short rows: not (A_STREAMS and B_STREAMS and C_IS_DENSE)

args:
  - name: threads
    type: u32
    value: min(COUNT * DTYPE_BYTES // (SHARE * 1024), device.compute_units)
