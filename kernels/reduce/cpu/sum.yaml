# Tiles of rows or of columns, in vectors.
base: ../../common/cpu/line_tiles.yaml
source: driver.c
entry: reduce_on_host

params:
  STRIP: [4096, 1024]

defines:
  TERM_COST: DTYPE_BYTES
  ROW_SLICE: 65536
  COLUMN_SLICE: 256

args:
  - {name: x_type, type: u32, value: ACC_ID if wide_x else DTYPE_ID}
  - {name: y_type, type: u32, value: ACC_ID if wide_y else DTYPE_ID}

workspace:
  # The sums of the slices, those of their slices, and so on.
  - name: partial
    type: ACC
    size: outer * inner * (SLICES + SLICES // 128 + 4) if SLICES > 1 else 0
