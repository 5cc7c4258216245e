# GEMM's streamed method, with x as a matrix of one column.
base: ../../common/cpu/product/streamed.yaml
source: driver.c
entry: gemv_streamed

defines:
  ITEMS: batch
  LONG: max(Y_LENGTH, 1)
  SHORT: 1
  SUMMED: max(X_LENGTH, 1)
  ALONG: not trans
