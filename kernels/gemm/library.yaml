# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: gemm_by_library

constraints:
  - a call with no epilogue: not HAS_EPILOGUE
  - sizes from 1 up that fit in 32 bits:
      min(m, n, k, batch) > 0 and max(m, n, k, lda, ldb, ldc, batch) < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: c_type, type: u32, value: OUT_ID}
  - {name: algorithm, type: u32, value: CHOICE}
defines:
  CHOICE: 0
