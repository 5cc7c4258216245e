# Whole rows through a thread's cache, or else tiles, in vectors.
base: ../../common/cpu/line_tiles.yaml
source: driver.c
entry: softmax_on_host

params:
  STRIP: [512, 64, 2048]
  # Whether a large y is written past the caches.
  BYPASS: [1, 0]

defines:
  TERM_COST: 2 * max(4, DTYPE_BYTES)
  ROW_SLICE: 4096
  COLUMN_SLICE: 1024
  HOLDS_ROWS: inner == 1 and (SLICES <= 1 or n <= 2 ** 18 and outer >= THREADS)
  # Lines that would leave most lanes idle.
  IS_SMALL: outer >= 8 and n * inner <= 256 and (n < 24 if inner == 1 else inner < 8)
  FOLD: 16 if 1 < inner < 32 and inner % 16 and n >= 32 else 1
  # Longer columns gain nothing if they are far apart, or fill few lanes.
  IS_SHORT: n <= (96 if inner == 1 else 64 if 8 <= inner < 16 else 32 if FOLD > 1 or inner > 256 else 128)
  # A row or a slice of one; or a tile's tops and sums; or short lines, after a transposed copy. In cache lines.
  COLUMNS_OWN: 4096 + 64 * n if IS_SMALL or IS_SHORT else 2 * STRIP * FOLD
  OWN: 16 * ceil((COLUMNS_OWN if IS_SMALL or IS_SHORT or inner > 1 else n if HOLDS_ROWS else SLICE) / 16)
  IS_LARGE: outer * n * DTYPE_BYTES >= 2 ** 23

constraints:
  - a long axis that is not the last: STRIP == 512 or inner > 1 and not IS_SHORT
  - a large tensor, along a long last axis: BYPASS or inner == 1 and IS_LARGE and not IS_SHORT

args:
  - {name: holds_rows, type: u32, value: HOLDS_ROWS}
  - {name: bypass, type: u32, value: BYPASS and IS_LARGE}
  - {type: u32, each: [OWN, IS_SMALL, IS_SHORT, FOLD]}

workspace:
  # With 16 more to align it to a cache line.
  - {name: scratch, type: ACC, size: 16 + THREADS * OWN}
  - {name: slice_tops, type: ACC, size: 0 if HOLDS_ROWS or SLICES <= 1 else outer * inner * SLICES}
  - {name: slice_sums, type: ACC, size: 0 if HOLDS_ROWS or SLICES <= 1 else outer * inner * SLICES}
