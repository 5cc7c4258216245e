# GEMM's direct method, with x as a matrix of one column.
base: ../../common/cpu/product/direct.yaml
source: driver.c
entry: gemv_direct

defines:
  # As driver.c has it.
  Y_IS_ROW: trans and incy == 1
  ROWS: 1 if Y_IS_ROW else Y_LENGTH
  COLUMNS: Y_LENGTH if Y_IS_ROW else 1
  SUMMED: X_LENGTH
  ALONG: (not trans or lda == 1) and incx == 1
