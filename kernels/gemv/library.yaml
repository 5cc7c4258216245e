# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: gemv_by_library

constraints:
  - a call with no epilogue: not HAS_EPILOGUE
  - sizes from 1 up that fit in 32 bits:
      min(m, n, batch) > 0 and max(m, n, lda, incx, incy, batch) < 2 ** 31

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: y_type, type: u32, value: OUT_ID}
