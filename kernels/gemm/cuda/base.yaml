# What the CUDA variants share, after partials.yaml. Each defines BLOCK_M, BLOCK_N and BLOCK_K; and FILL, WARPS_K and
# LARGEST_CLUSTER, which say how k is cut. See split_k.cuh.
entry: gemm

defines:
  TRANS_A: trans_a
  TRANS_B: trans_b
  CHUNK: 16 // DTYPE_BYTES
  # In bytes, up to 16. Every row begins on a multiple of it; and in C, ends on one.
  STEPS_A: align(a) | (lda | (stride_a if batch > 1 else 0)) * DTYPE_BYTES
  STEPS_B: align(b) | (ldb | (stride_b if batch > 1 else 0)) * DTYPE_BYTES
  STEPS_C: align(c) | align(residual) | (n | ldc | (stride_c if batch > 1 else 0)) * OUT_BYTES
  ALIGNMENT_A: STEPS_A & -STEPS_A
  ALIGNMENT_B: STEPS_B & -STEPS_B
  ALIGNMENT_C: STEPS_C & -STEPS_C
  RUN_C: min(ALIGNMENT_C // OUT_BYTES, 16 // ACC_BYTES)

  TILES: max(1, batch * ceil(m / BLOCK_M) * ceil(n / BLOCK_N))
  # k is cut until there are FILL blocks for each compute unit, but not into very thin slices.
  WAYS: max(1, min(FILL * device.compute_units // TILES, k // 128))
  HAS_ROOM_TO_CUT: max(FILL, 1) * device.compute_units >= 2 * TILES and k >= 256
  # A cluster adds its slices in the same launch. More slices than that repay a second launch only
  # if k is very deep.
  PARTIAL: WAYS > LARGEST_CLUSTER and (LARGEST_CLUSTER == 1 or k >= 16384)
  CLUSTER: 1 if PARTIAL else min(LARGEST_CLUSTER, 2 ** floor(log2(WAYS)))
  SLICES: WAYS if PARTIAL else CLUSTER
  WHOLE_ROWS: 0 if PARTIAL else m
  SUMS_PITCH: BLOCK_N + 8
  SUMS_BYTES: WARPS_K * BLOCK_M * SUMS_PITCH * ACC_BYTES

constraints:
  - sizes that fit in 32 bits: max(m, n, k) < 2 ** 31

tiles: [n / BLOCK_N, m / BLOCK_M, batch]
slices: SLICES
