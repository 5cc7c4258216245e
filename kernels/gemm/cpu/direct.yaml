# Small products, and batches of them.
base: ../../common/cpu/product/direct.yaml
source: driver.c
entry: gemm_direct

defines:
  ROWS: m
  COLUMNS: n
  SUMMED: k
  ALONG: (not trans_a or lda == 1) and (trans_b or ldb == 1)
