base: [common.yaml, sweep.yaml]
source: floats.c
entry: qgemm_floats

params:
  # Of X's floats that a tile keeps in L1.
  X_KIB: [16, 32, 8]

defines:
  PIECE_DEPTH: min(4096, 256 * X_KIB // (1 if m < 4 else 4))
  # Rows that are a power of two apart would fall into the same cache sets.
  X_STEP: k + 16

constraints:
  - codes side by side, and a depth that is a multiple of 32, and blocks of 16: IN_STEPS
  - at most 48 rows: m <= 48

by_default: m <= 24 or ISA != AVX2

args:
  - {name: x_step, type: u32, value: X_STEP}

workspace:
  # With 16 more to align it to a cache line.
  - {name: float_x, type: f32, size: 16 + m * X_STEP}
