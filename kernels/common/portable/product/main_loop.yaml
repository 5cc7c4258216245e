# The base of the variants that include main_loop.kc.
#
# Needs: split_k.yaml as an earlier base; and BLOCK_M, BLOCK_N, BLOCK_K, ITEM_M, ITEM_N and
#        FETCH_EARLY, which blocked.yaml describes.
# Gives: THREADS, and TILES_SIZE for a shared array `tiles`.

defines:
  HAS_FEW_REGISTERS: 0 < device.registers <= 128
  BLOCK_SUMS: BLOCK_M * BLOCK_N
  ITEM_SUMS: ITEM_M * ITEM_N
  THREADS_M: BLOCK_M // ITEM_M
  THREADS_N: BLOCK_N // ITEM_N
  LAYER_THREADS: BLOCK_SUMS // ITEM_SUMS
  LAYERS: 1 if LAYER_THREADS >= 128 else 2 if LAYER_THREADS >= 64 else 4
  THREADS: LAYER_THREADS * LAYERS
  # In vectors. The spare ones spread a transposing store over the banks.
  PITCH_A: BLOCK_M // 4 + (0 if TRANS_A else 32 // BLOCK_K)
  PITCH_B: BLOCK_N // 4 + (32 // BLOCK_K if TRANS_B else 0)
  HAS_FULL_TILE: SIZE_K >= BLOCK_K
  TILES_SIZE: max(2 * BLOCK_K * (PITCH_A + PITCH_B), THREADS * ITEM_N if LAYERS > 1 else 0)

constraints:
  - BLOCK_K >= 4 * LAYERS
  # Registers: a thread's sums, and its share of the tiles that are on their way.
  - ITEM_SUMS * ACC_BYTES <= 512
  - (BLOCK_M + BLOCK_N) * BLOCK_K * ACC_BYTES // THREADS <= 160
