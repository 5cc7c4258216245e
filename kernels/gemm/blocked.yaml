# Register-blocked, vectorised and double-buffered.
name: blocked
when: DTYPE == 'f32'
source: blocked.kc

params:
  # What a workgroup computes, and the depth that it takes between barriers.
  BLOCK_M: [16, 32, 64, 128, 256]
  BLOCK_N: [16, 32, 64, 128, 256]
  BLOCK_K: [8, 16, 32]
  # What a thread computes.
  ITEM_M: [4, 8, 16]
  ITEM_N: [4, 8, 16]
  # How many consecutive threads lie side by side.
  STRIP: [2, 8]
  # Fetches a tile before the barrier instead of after it. That gives the loads a whole round to
  # arrive, which suits products that wait for memory, and holds their registers for as long.
  FETCH_EARLY: [0, 1]

default: {BLOCK_M: 64, BLOCK_N: 64, BLOCK_K: 16, ITEM_M: 8, ITEM_N: 4, STRIP: 2, FETCH_EARLY: 1}

defines:
  THREADS_M: BLOCK_M // ITEM_M
  THREADS_N: BLOCK_N // ITEM_N
  THREADS: THREADS_M * THREADS_N
  # In vectors. The spare one spreads a transposing store over the banks.
  PITCH_A: BLOCK_M // 4 + 1
  PITCH_B: BLOCK_N // 4 + 1
  TRANS_A: trans_a
  TRANS_B: trans_b
  # Vectors need every row to begin on a multiple of 16 bytes, and to end on one.
  VECTOR_A: align(a) >= 16 and A_COLUMNS % 4 == lda % 4 == 0 and (batch <= 1 or stride_a % 4 == 0)
  VECTOR_B: align(b) >= 16 and B_COLUMNS % 4 == ldb % 4 == 0 and (batch <= 1 or stride_b % 4 == 0)
  VECTOR_OUT: align(c) >= 16 and n % 4 == ldc % 4 == 0 and (batch <= 1 or stride_c % 4 == 0)
  HAS_FULL_TILE: k >= BLOCK_K
  PARTIAL: 0

constraints:
  - 32 <= THREADS <= 512
  - STRIP <= THREADS_N
  # A squarer shape does the same work with fewer reads.
  - max(BLOCK_M, BLOCK_N) <= 8 * min(BLOCK_M, BLOCK_N)
  - max(ITEM_M, ITEM_N) <= 2 * min(ITEM_M, ITEM_N)
  # Registers: a thread's sums, and its share of the tiles that are on their way.
  - ITEM_M * ITEM_N <= 128
  - (BLOCK_M + BLOCK_N) * BLOCK_K // THREADS <= 32
  # The sums of a larger block would leave a compute unit no registers for anything else.
  - BLOCK_M * BLOCK_N <= 128 * 256

workgroup: [THREADS, 1, 1]
groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch]
shared:
  - {name: tile_a, type: f32x4, size: 2 * BLOCK_K * PITCH_A}
  - {name: tile_b, type: f32x4, size: 2 * BLOCK_K * PITCH_B}
