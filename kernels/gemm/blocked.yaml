# Register-blocked, vectorised and double-buffered.
name: blocked
base: sliced.yaml

params:
  # What a workgroup computes, and the depth that it takes between barriers.
  BLOCK_M: [16, 32, 64, 96, 128, 256]
  BLOCK_N: [16, 32, 40, 48, 64, 96, 128, 256]
  BLOCK_K: [8, 16, 32]
  # What a thread computes.
  ITEM_M: [4, 8, 12, 16]
  ITEM_N: [4, 8, 12, 16, 20]
  LAYERS: [1, 2, 4]
  UNROLLED: [2, 4, 8, 16, 32]
  # How many consecutive threads lie side by side.
  STRIP: [2, 4, 8]
  # Fetches a tile before the barrier instead of after it. That gives the loads a whole round to
  # arrive, which suits products that wait for memory, and holds their registers for as long.
  FETCH_EARLY: [0, 1]

default:
  {BLOCK_M: 64, BLOCK_N: 64, BLOCK_K: 16, ITEM_M: 8, ITEM_N: 4, UNROLLED: 8, STRIP: 2, FETCH_EARLY: 1, FILL: 4}

defines:
  THREADS_M: BLOCK_M // ITEM_M
  THREADS_N: BLOCK_N // ITEM_N
  LAYER_THREADS: THREADS_M * THREADS_N
  THREADS: LAYER_THREADS * LAYERS
  # In vectors. The spare ones spread a transposing store over the banks.
  PITCH_A: BLOCK_M // 4 + (0 if trans_a else 32 // BLOCK_K)
  PITCH_B: BLOCK_N // 4 + (32 // BLOCK_K if trans_b else 0)
  HAS_FULL_TILE: k >= BLOCK_K

constraints:
  - 32 <= THREADS <= 512
  - BLOCK_M % ITEM_M == BLOCK_N % (ITEM_N * STRIP) == 0
  - BLOCK_K >= UNROLLED * LAYERS
  # Registers: a thread's sums, and its share of the tiles that are on their way.
  - ITEM_M * ITEM_N * ACC_BYTES <= 512
  - (BLOCK_M + BLOCK_N) * BLOCK_K // THREADS <= 48
  # The sums of a larger block would leave a compute unit no registers for anything else.
  - BLOCK_M * BLOCK_N <= 128 * 256

launches:
  - source: blocked.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared:
      - name: tiles
        type: ACCx4
        size: max(2 * BLOCK_K * (PITCH_A + PITCH_B), THREADS * ITEM_N if LAYERS > 1 else 0)
  - source: sum_partials.kc
    workgroup: [SUM_WIDTH, SUM_WAYS]
    groups: [SUM_GROUPS, batch]
    shared: [{name: shares, type: ACCx4, size: SUM_WIDTH * SUM_WAYS}]
