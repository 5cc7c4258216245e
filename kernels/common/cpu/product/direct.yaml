# The base of the cpu variants for products that are too small to pack.
#
# Needs: ROWS, COLUMNS and SUMMED, the product's m, n and k; and ALONG, whether both operands are
#        contiguous along k.
# Gives: the argument `threads` and the workspace `copies`, for direct.h.
base: [../isa.yaml, output.yaml]

params:
  # The thousands of cycles for which a thread is woken.
  SHARE: [8, 64]

defines:
  BY_DOTS: ALONG and min(ROWS, COLUMNS) == 1
  ROW_CYCLES: COLUMNS * (4 + SUMMED / 8) if BY_DOTS else ceil(COLUMNS / 16) * (2 + SUMMED / 2)
  THREADS: max(1, min(floor(batch * ROWS * ROW_CYCLES / (1000 * SHARE)), device.compute_units))

constraints:
  - no empty side: min(batch, ROWS, COLUMNS) > 0
  - a B of at most 8192 elements, or many dot products:
      COLUMNS * SUMMED <= 8192 or (BY_DOTS and ROWS == COLUMNS and batch >= 4 * THREADS)
  # Deeper sums are better split among the lanes, or read several rows at once.
  - a depth that suits the width: >-
      (ROWS == COLUMNS or ROWS * COLUMNS * SUMMED <= 2048 or SUMMED <= 16) if BY_DOTS
      else SUMMED <= min(256, 16 * COLUMNS)

args:
  - {name: threads, type: u32, value: THREADS}

workspace:
  # With 16 more to align it to a cache line.
  - name: copies
    type: ACC
    size: 16 + THREADS * (32 * 96 + (32 + COLUMNS) * min(SUMMED, 256) + 16)
