# What the variants for GPUs share. Each defines ROWS and KEYS, the sides of a tile of scores; and
# FILL, the workgroups to aim for on each compute unit. See job.kc.

defines:
  D: d
  DV: dv
  CAUSAL: causal
  HAS_MASK: mask
  HAS_LENGTHS: lengths
  STRIDES: >-
    q_batch | q_head | q_row | k_batch | k_head | k_row | v_batch | v_head | v_row | y_batch | y_head
    | y_row | d | dv
  IS_ALIGNED: min(align(queries), align(keys), align(values), align(y)) >= 16
  IN_FOURS: IS_ALIGNED and STRIDES % 4 == 0
  FOURS_V: ceil(dv / 4)
  JOBS: batch * kv_heads * ceil(SHARERS / ROWS)
  SLICES: max(1, min(FILL * UNITS // max(JOBS, 1), kv // (2 * KEYS), 128))
  CACHED_KEYS: (device.l2_cache or 2 ** 22) * 3 // 4 // ((d + dv) * DTYPE_BYTES)
  JOINS: QUERIES * ceil(FOURS_V / 16) if SLICES > 1 else 0

args:
  - {type: u32, each: [SLICES]}

workspace:
  - {name: partial, type: f32, size: QUERIES * SLICES * 4 * (FOURS_V + 1) if SLICES > 1 else 0}

tiles: [batch * kv_heads, SHARERS / ROWS]
slices: SLICES
