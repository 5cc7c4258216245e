# What the variants for several rows of X share. Each defines the tile of Y, BLOCK_M by BLOCK_N; its
# ring, by BLOCK_K, STAGES and RING_BYTES; and CLUSTER and WARPS_K, which say how k is cut.
# See split_k.cuh.
when: HAS_OWN_DECODER and not DTYPE_HAS_OFFSETS

defines:
  RUN_C: 4 if n % 4 == 0 and min(align(y), align(residual)) >= 16 else 1
  SUMS_PITCH: BLOCK_N + 4
  SUMS_BYTES: WARPS_K * BLOCK_M * SUMS_PITCH * 4

  # See sheets.cuh. The pitch is in words, and odd to keep the rows in different banks.
  SHEET_STEPS: max(3, 16 * SPAN_DEPTH // BLOCK_K)
  SHEET_SPANS: SHEET_STEPS * BLOCK_K // SPAN_DEPTH
  SHEET_PITCH: (SHEET_SPANS if scale_type.f32 else ceil(SHEET_SPANS / 2) + 1) | 1
  SHEETS_BYTES: BLOCKWISE * 2 * BLOCK_N * SHEET_PITCH * 4

  TILES: max(1, ceil(m / BLOCK_M) * ceil(n / BLOCK_N))
  PARTIAL: 0
  # Of each row's codes, which are asked for while the launch before is ending.
  EARLY_BYTES: 512

constraints:
  - several rows: m > 1
  - scales that start on 4 bytes: not BLOCKWISE or align(scales) >= 4

workgroup: [THREADS]
groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), CLUSTER]
dynamic_shared: SHARED_BYTES
tiles: [n / BLOCK_N, m / BLOCK_M]
slices: CLUSTER
