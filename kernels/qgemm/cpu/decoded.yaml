# Each variant defines TILE_M and TILE_N: the shape of one of GEMM's packed tiles for its ISA.
base: common.yaml
source: decoded.c
entry: qgemm_decoded

params:
  # GEMM's blocks of W: their most depth, and their tiles.
  BLOCK_DEPTH: [512, 256]
  BLOCK_TILES: [4, 8]
  # The fewest rows of a panel. X is packed again for each, but a small one stays in the caches.
  PANEL: [512, 256, 1024]

defines:
  BLOCK_K: min(BLOCK_DEPTH, 16 * ceil(k / 16))
  BLOCK_N: BLOCK_TILES * TILE_N
  SLAB_M: TILE_M * ceil(min(m, 1024) / TILE_M)
  PANEL_ROWS: TILE_N * ceil(min(n, max(PANEL, BLOCK_N * device.compute_units)) / TILE_N)
  A_COPIES: device.compute_units if PANEL_ROWS >= 512 * device.compute_units else 1
  SPAN_N: 0 if OUT_IS_F32 else PANEL_ROWS
  # Rows that are a power of two apart would fall into the same cache sets.
  FLOAT_STEP: 16 * ceil(k / 16) + 16

constraints:
  - at least 4 rows: m >= 4 and n > 0 and k > 0
  # Its sums would not be exact.
  - activations that are not i8, whose sums must be exact: not (DTYPE_IS_TERNARY and act.i8)

args:
  - {name: in_vectors, type: u32, value: (ISA == AVX2 or ISA == AVX512) and IN_STEPS}
  - {name: float_step, type: u32, value: FLOAT_STEP}
  # For packed.h.
  - {name: tile_m, type: u32, value: TILE_M}
  - {name: panel_depth, type: u32, value: BLOCK_K}
  - {name: block_columns, type: u32, value: BLOCK_N}
  - {name: slab_m, type: u32, value: SLAB_M}
  - {name: slab_n, type: u32, value: PANEL_ROWS}
  - {name: span_n, type: u32, value: SPAN_N}
  - {name: side_by_side, type: u32, value: 1}
  - {name: a_copies, type: u32, value: A_COPIES}

workspace:
  # Each with 16 more to align it to a cache line.
  - {name: packed, type: f32, size: 16 + (A_COPIES * SLAB_M + PANEL_ROWS) * BLOCK_K + SLAB_M * SPAN_N}
  - {name: decoded_x, type: f32, size: 16 + m * FLOAT_STEP}
  - {name: panel, type: f32, size: 16 + PANEL_ROWS * FLOAT_STEP}
