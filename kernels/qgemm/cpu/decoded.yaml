# GEMM's packed product, with W decoded as it is packed. Each variant adds TILE_M and TILE_N.
base: [common.yaml, ../../common/cpu/product/packed.yaml]
source: decoded.c
entry: qgemm_decoded

defines:
  ITEMS: 1
  IS_NARROWED: not OUT_IS_F32
  # As pack.h's DECODED_DEPTH.
  DEPTH_UNIT: 256
  # Rows that are a power of two apart would fall into the same cache sets.
  FLOAT_STEP: 16 * ceil(k / 16) + 16

constraints:
  - at least 4 rows: m >= 4 and n > 0 and k > 0
  # Its sums would not be exact.
  - activations that are not i8, whose sums must be exact: not (DTYPE_IS_TERNARY and act.i8)

args:
  - {name: in_vectors, type: u32, value: (ISA == AVX2 or ISA == AVX512) and IN_STEPS}
  - {name: float_step, type: u32, value: FLOAT_STEP}

workspace:
  - {name: packed, type: f32, size: PACKED_SIZE}
  # With 16 more to align it to a cache line.
  - {name: decoded_x, type: f32, size: 16 + m * FLOAT_STEP}
