# Register-blocked, vectorised and double-buffered.
#
# Needs: GEMM's sizes and arguments, or defines and constants that stand for them.
# Gives: a whole variant.
name: blocked
base: [partials.yaml, split_k.yaml, main_loop.yaml]

params:
  # What a workgroup computes, and the depth that it takes between barriers. NVIDIA's Vulkan keeps
  # few workgroups on a compute unit unless they need little shared memory, hence the depth of 8.
  BLOCK_M: [16, 32, 64, 96, 128, 256]
  BLOCK_N: [16, 32, 64, 128, 256]
  BLOCK_K: [8, 16, 32]
  # What a thread computes.
  ITEM_M: [4, 8, 12, 16]
  ITEM_N: [4, 8, 16]
  # Fetches a tile before the barrier instead of after it. That gives the loads a whole round to
  # arrive, which suits products that wait for memory, and holds their registers for as long.
  FETCH_EARLY: [0, 1]

default: {BLOCK_M: 64, BLOCK_N: 64, BLOCK_K: 8, ITEM_M: 8, ITEM_N: 4, FETCH_EARLY: 1, FILL: 4}
untuned: {ITEM_M: 4 if HAS_FEW_REGISTERS else 8}

constraints:
  - (BLOCK_M == 96) == (ITEM_M == 12)
  # The rest leave out what never wins. A thread's share grows with the block.
  - >-
    ITEM_M == ITEM_N == 4 and BLOCK_M == BLOCK_N <= 64
    or ITEM_M == 8 and ITEM_N == 4 and 1024 <= BLOCK_SUMS <= 4096
    or ITEM_M == ITEM_N == 8 and 2048 <= BLOCK_SUMS <= 16384
    or ITEM_M == 12 and ITEM_N == 8 and BLOCK_N == 128
    or ITEM_SUMS == 128 and 16384 <= BLOCK_SUMS <= 32768
  - max(BLOCK_M, BLOCK_N) <= 128 or min(BLOCK_M, BLOCK_N) == 128
  - BLOCK_K >= 16 or min(BLOCK_M, BLOCK_N) >= 64
  - BLOCK_K <= 16 or BLOCK_SUMS <= 4096
  - FETCH_EARLY or BLOCK_K == 8 and 8192 <= BLOCK_SUMS <= 16384
  # A block is neither mostly padding, nor narrow where C is large enough for wide ones.
  - a C that half fills its block: BLOCK_M <= max(64, 2 * m - 1) and BLOCK_N <= max(64, 2 * n - 1)
  - fewer rows, for so low a block:
      BLOCK_M >= 64 or m <= 2 * BLOCK_M or BLOCK_M == 32 and m * n <= 2 ** 20
  - fewer columns, for so narrow a block:
      BLOCK_N >= 64 or n <= 2 * BLOCK_N or BLOCK_N == 32 and m * n <= 2 ** 20

launches:
  - source: blocked.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared: [{name: tiles, type: ACCx4, size: TILES_SIZE}]
  - sum_partials.yaml
