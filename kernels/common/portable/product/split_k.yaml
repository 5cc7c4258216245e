# Split-K for the portable variants, whose workgroups take a BLOCK_M by BLOCK_N block of C each.
#
# Blocks seldom divide evenly among the compute units. The bands of blocks that do are computed
# whole. The rest, which in a small C is all of them, have k cut into slices so as to keep every
# unit busy.
#
# Needs: partials.yaml as an earlier base; BLOCK_M and BLOCK_N.
# Gives: SLICES; the grid BAND_BLOCKS by SLICED_BANDS; VECTOR_A and VECTOR_B.

params:
  # How many slices to make for each compute unit.
  FILL: [1, 2, 3, 4]

default: {FILL: 2}

defines:
  # A guess, where no API tells.
  UNITS: device.compute_units or 64
  BANDS: ceil(SIZE_M / BLOCK_M)
  BAND_BLOCKS: ceil(SIZE_N / BLOCK_N)
  EVEN_BANDS: BANDS * BAND_BLOCKS // UNITS * UNITS // max(BAND_BLOCKS, 1) if SIZE_BATCH == 1 else 0
  ODD_BLOCKS: (BANDS - EVEN_BANDS) * BAND_BLOCKS * SIZE_BATCH
  LEAST_SLICE: 64
  # A quick block takes less time than a second launch. A narrow one is no quicker: it waits for
  # memory.
  IS_SLOW: max(BLOCK_M, 16) * max(BLOCK_N, 16) * SIZE_K >= 2 ** 21
  SLICES: max(min(FILL * UNITS // max(ODD_BLOCKS, 1), SIZE_K // LEAST_SLICE), 1) if IS_SLOW else 1
  WHOLE_ROWS: min(EVEN_BANDS * BLOCK_M, SIZE_M) if SLICES > 1 else SIZE_M
  SLICED_BANDS: BANDS + (BANDS - EVEN_BANDS) * (SLICES - 1)
  TRANS_A: trans_a
  TRANS_B: trans_b
  VECTOR_A: align(a) >= 16 and A_COLUMNS % 4 == lda % 4 == 0 and (batch <= 1 or stride_a % 4 == 0)
  VECTOR_B: align(b) >= 16 and B_COLUMNS % 4 == ldb % 4 == 0 and (batch <= 1 or stride_b % 4 == 0)

tiles: [SIZE_N / BLOCK_N, SIZE_M / BLOCK_M, SIZE_BATCH]
slices: SLICES
sliced_tiles: ODD_BLOCKS
