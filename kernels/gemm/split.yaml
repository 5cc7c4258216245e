# f32 on the matrix units of any API, as three bf16. Whether that beats FMAs depends on the card's
# ratio of the two rates, which no API tells. So only tuning selects it.
name: split
base: ../common/portable/matrices/cooperative.yaml
when: DTYPE == 'f32'
by_default: 0

params:
  BLOCK_M: [32, 64, 128]
  BLOCK_N: [32, 64, 128]
  BLOCK_K: [16, 32]

default: {BLOCK_M: 128, BLOCK_N: 128, BLOCK_K: 16, FILL: 2}
untuned: {BLOCK_K: 16}

defines:
  FRAGMENT_BF16: 1
  TILE_K: 3 * BLOCK_K
  # A thread holds two sets of sums.
  PATCH_N: min(BLOCK_N // 2, 32)
  VECTOR_A: align(a) >= 16 and A_COLUMNS % 4 == lda % 4 == 0 and (batch <= 1 or stride_a % 4 == 0)
  VECTOR_B: align(b) >= 16 and B_COLUMNS % 4 == ldb % 4 == 0 and (batch <= 1 or stride_b % 4 == 0)

constraints:
  # A spoilt sum takes a loop over k, and a thread may have many.
  - a driver that cuts no loop off: not device.max_loop or 16 * k <= device.max_loop
  - matrix units, for so large a product: HAS_UNITS or batch * m * n * k <= 2 ** 22
  - at least 16 rows and columns: min(m, n) >= 16

launches:
  - source: split.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared: [{name: tiles, type: u32x4, size: TILES_SIZE}]
  - ../common/portable/product/sum_partials.yaml
