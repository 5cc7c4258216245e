# GEMM's operands for pipeline.cuh.
base: ../../common/cuda/pipeline.yaml

defines:
  # An operand that TMA can't read is repacked first. Of its two maps, the other one is empty.
  REPACKS: 0
  PACKS_A: ALIGNMENT_A < 16
  PACKS_B: ALIGNMENT_B < 16
  PITCH_A: ceil(A_COLUMNS / 64) * 64
  PITCH_B: ceil(B_COLUMNS / 64) * 64
  PACKED_A: PACKS_A * COUNT_A * A_ROWS * PITCH_A
  PACKED_B: PACKS_B * COUNT_B * B_ROWS * PITCH_B
  REPACK_GROUPS: min(ceil(max(PACKED_A, PACKED_B) / (256 * CHUNK)), 64 * device.compute_units)

  # The rows of the last box, where that is not whole; see pipeline.cuh.
  HAS_EDGE_A: not trans_a and not PACKS_A
  HAS_EDGE_B: trans_b and not PACKS_B
  EDGE_ROWS_A: m % BOX_ROWS_A if HAS_EDGE_A else 0
  EDGE_ROWS_B: n % BOX_ROWS_B if HAS_EDGE_B else 0
  # For fitted.yaml. A B that is not transposed comes in panels of 64 lines.
  GRAIN: 16 if trans_b else 64

constraints:
  - rows of A and B that start on 16 bytes, or if it repacks them, rows that don't:
      REPACKS == (PACKS_A or PACKS_B)
  - smaller operands to repack: max(PACKED_A, PACKED_B) < 2 ** 34

args:
  - name: a_map
    type: DTYPE
    of: a
    tensor_map:
      dims: [A_COLUMNS, A_ROWS, 0 if PACKS_A else COUNT_A]
      strides: [lda, stride_a if COUNT_A > 1 else lda]
      box: [BLOCK_K, BOX_ROWS_A, 1]
      swizzle: 128
  - name: b_map
    type: DTYPE
    of: b
    tensor_map:
      dims: [B_COLUMNS, B_ROWS, 0 if PACKS_B else COUNT_B]
      strides: [ldb, stride_b if COUNT_B > 1 else ldb]
      box: [BLOCK_K, BOX_ROWS_B, 1]
      swizzle: 128
  - name: a_edge_map
    type: DTYPE
    of: a
    tensor_map:
      dims: [k, m, COUNT_A if EDGE_ROWS_A else 0]
      strides: [lda, stride_a if COUNT_A > 1 else lda]
      box: [BLOCK_K, EDGE_ROWS_A, 1]
      swizzle: 128
  - name: b_edge_map
    type: DTYPE
    of: b
    tensor_map:
      dims: [k, n, COUNT_B if EDGE_ROWS_B else 0]
      strides: [ldb, stride_b if COUNT_B > 1 else ldb]
      box: [BLOCK_K, EDGE_ROWS_B, 1]
      swizzle: 128
  - name: packed_a_map
    type: DTYPE
    of: packed_a
    tensor_map:
      dims: [PITCH_A, A_ROWS, PACKS_A * COUNT_A]
      box: [BLOCK_K, BOX_ROWS_A, 1]
      swizzle: 128
  - name: packed_b_map
    type: DTYPE
    of: packed_b
    tensor_map:
      dims: [PITCH_B, B_ROWS, PACKS_B * COUNT_B]
      box: [BLOCK_K, BOX_ROWS_B, 1]
      swizzle: 128
  - name: c_map
    type: OUT
    of: c
    tensor_map:
      dims: [n, m, MAPS_C * batch]
      strides: [ldc, stride_c if batch > 1 else ldc]
      box: [128 // OUT_BYTES, 16, 1]
      swizzle: 128

workspace:
  - {name: packed_a, type: DTYPE, size: PACKED_A}
  - {name: packed_b, type: DTYPE, size: PACKED_B}
