# Each variant defines VECTOR_BYTES. loops.h explains loads and spans.
base: [common.yaml, sweep.yaml]
source: digits.c
entry: qgemm_digits
when: DTYPE_WIDTH <= 4 and not DTYPE_HAS_OFFSETS

params:
  PIECE_DEPTH: [4096, 2048]

defines:
  PLANES: 8 // DTYPE_WIDTH
  LOAD_DEPTH: PLANES * VECTOR_BYTES
  # A span stays within a block, and so short that no sum overflows.
  SPAN_LOADS: PLANES if SCALES_K == 1 or SCALE_DEPTH % (PLANES * LOAD_DEPTH) == 0 else 1
  SPAN_VECTORS: 2 + SPAN_LOADS * PLANES * (1 if act.i8 else 3)
  SPANS: ceil(k / (SPAN_LOADS * LOAD_DEPTH))

constraints:
  - codes side by side in whole rows, and blocks that are multiples of 16: IN_STRIPS
  - activations in i8, or at most 3 rows in f16: act.i8 or (act.f16 and m <= 3)

args:
  - {name: span_loads, type: u32, value: SPAN_LOADS}

workspace:
  # With 64 more to align it to a cache line.
  - {name: digits, type: u8, size: 64 + m * SPANS * SPAN_VECTORS * VECTOR_BYTES}
  - {name: leftovers, type: u64, size: 0 if act.i8 else m * (k + ceil(k / PIECE_DEPTH))}
  - {name: last_rows, type: u8, size: PITCH // PLANES + 2 * SPAN_LOADS * VECTOR_BYTES}
