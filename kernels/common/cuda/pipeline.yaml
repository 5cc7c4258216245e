# The base of the variants that use pipeline.cuh. One that does not multiply halves has its own `when`,
# THREADS and SUM_REGISTERS.
#
# Needs: product.yaml; STAGES, SHARED_BYTES, SHARERS, and RESIDENT, the blocks on a compute unit.
# Gives: THREADS, STAGE_BYTES, ROOM, and the rows of each operand's box.
when: DTYPE_BYTES == 2
requires: [sm90]

defines:
  BLOCK_K: 128 // DTYPE_BYTES
  THREADS: 128 * ceil(BLOCK_M / 64) + 32
  SUM_REGISTERS: BLOCK_N // 2
  STAGE_BYTES: (BLOCK_M + BLOCK_N) * BLOCK_K * DTYPE_BYTES
  # What each of RESIDENT blocks can have, beside the barriers. The device keeps 1 KiB for each.
  BARRIER_BYTES: 256
  ROOM: (device.shared_memory + 1024) // RESIDENT - 1024 - BARRIER_BYTES
  BOX_ROWS_A: BLOCK_K if TRANS_A else BLOCK_M
  BOX_ROWS_B: (BLOCK_N if TRANS_B else BLOCK_K) // SHARERS

constraints:
  - a product that is not empty: min(SIZE_M, SIZE_N, SIZE_K, SIZE_BATCH) > 0
  - shared memory for three stages: STAGES >= 3
  # A thread's sums and 30 more. A quarter of a compute unit has 512 for each lane.
  - registers for its sums: (SUM_REGISTERS + 30) * ceil(RESIDENT * THREADS / 128) <= 512
