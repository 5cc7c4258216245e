# What the CUDA variants share.
entry: qgemm
when: HAS_OWN_DECODER
requires: [sm80]

defines:
  ACC: "'i32' if act.i8 else 'f32'"
  # See operands.cuh.
  BLOCKWISE: not ROW_IS_BLOCK
  ROWS_SHARE_SCALES: SCALE_ROWS > 1
  SPAN_DEPTH: min(SCALE_DEPTH & -SCALE_DEPTH, 128) if BLOCKWISE else 128
  SCALE_SPANS: SCALE_DEPTH // SPAN_DEPTH if BLOCKWISE else 1

constraints:
  - codes side by side, and buffers that start on 16 bytes:
      CANONICAL and min(align(x), align(values)) >= 16
  - activations in f16, in bf16 by integer weights, or in i8 by ternary ones:
      act.f16 or act.bf16 and not DTYPE_EXPONENT_BITS or act.i8 and DTYPE_IS_TERNARY
  - a product that is neither empty nor vast:
      min(m, n, k) > 0 and k < 2 ** 23 and max(m, n) < 2 ** 31
  # Rows and spans consist of whole packs of 16 bytes.
  - rows and blocks of whole packs of 16 bytes: k % PACK == 0 and SPAN_DEPTH >= PACK
