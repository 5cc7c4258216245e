# Hopper's matrix units for f32, and for halves at any alignment.
base: [base.yaml, ../../common/cuda/cuts.yaml, ../../common/cuda/gathered.yaml]

by_default: >-
  DTYPE == 'f32' and min(m, n) > 8 and max(m, n) >= 64 and batch * m * n * k >= 2 ** 26
  and (k <= 8192 or batch * m * n >= 2 ** 15)

# A deep product repays the largest tiles.
untuned:
  WIDEST: ceil(PACKED_LINES / 32) * 32 if PACKED_LINES <= 128 else 160 if k > 1024 else 128
  WARPGROUPS: 2 if k > 1024 or k >= 512 and not 64 < PACKED_LINES <= 192 else 1

defines:
  IN_FOURS_A: not trans_a and ALIGNMENT_A >= 4 * DTYPE_BYTES and k % 4 == 0
  IN_FOURS_B: trans_b and ALIGNMENT_B >= 4 * DTYPE_BYTES and k % 4 == 0
  # The smaller operand is packed, unless the other is not much larger and is slower to gather.
  PACKS_A: m * (3 - trans_a) < n * (2 + trans_b)
  PACKED_COUNT: COUNT_A if PACKS_A else COUNT_B

constraints:
  # With fewer, `streamed` already multiplies f32 as fast as it can be read.
  - over 4 rows and columns, or a small product: DTYPE != 'f32' or min(m, n) > 4 or m * n * k < 2 ** 22

# A narrower tile gathers and splits as much of the other operand, and so saves little.
tiles: [PACKED_LINES / WIDEST, OTHER_LINES / (64 * WARPGROUPS), batch]

launches:
  - {source: pack.cu, workgroup: [256], groups: [PACK_GROUPS, PACKED_COUNT]}
  - source: wgmma_gathered.cu
    workgroup: [THREADS]
    groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * CLUSTER]
    dynamic_shared: SHARED_BYTES
