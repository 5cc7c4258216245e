# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: gemv_by_library

params:
  # Calls the library's GEMM with one row instead.
  AS_GEMM: [0, 1]

constraints:
  - not bias and not relu
  - min(m, n, batch) > 0 and max(m, n, lda, incx, incy, batch) < 2 ** 31
  - not AS_GEMM or incx == incy == 1

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: y_type, type: u32, value: OUT_ID}
  - {name: as_gemm, type: u32, value: AS_GEMM}
