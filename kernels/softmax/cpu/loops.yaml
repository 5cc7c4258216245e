# Whole rows through a thread's cache, or else tiles, in vectors.
base: ../../common/cpu/line_tiles.yaml
source: driver.c
entry: softmax_on_host

params:
  STRIP: [512, 64, 2048]
  # Whether a large y is written past the caches.
  BYPASS: [1, 0]

defines:
  ROW_SLICE: 4096
  COLUMN_SLICE: 1024
  HOLDS_ROWS: inner == 1 and (SLICES <= 1 or n <= 2 ** 18 and outer >= THREADS)
  # A row or a slice of one; or a tile's tops and sums. Rounded up to cache lines.
  OWN: 16 * ceil((n if HOLDS_ROWS else SLICE if inner == 1 else 2 * STRIP) / 16)
  IS_LARGE: outer * n * DTYPE_BYTES >= 2 ** 23

constraints:
  - an axis that is not the last: STRIP == 512 or inner > 1
  - a large tensor, along its last axis: BYPASS or inner == 1 and IS_LARGE

args:
  - {name: holds_rows, type: u32, value: HOLDS_ROWS}
  - {name: bypass, type: u32, value: BYPASS and IS_LARGE}
  - {name: own, type: u32, value: OWN}

workspace:
  # With 16 more to align it to a cache line.
  - {name: scratch, type: ACC, size: 16 + THREADS * OWN}
  - {name: slice_tops, type: ACC, size: 0 if HOLDS_ROWS or SLICES <= 1 else outer * inner * SLICES}
  - {name: slice_sums, type: ACC, size: 0 if HOLDS_ROWS or SLICES <= 1 else outer * inner * SLICES}
