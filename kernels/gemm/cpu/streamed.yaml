# Products with a short side.
base: ../../common/cpu/product/streamed.yaml
source: driver.c
entry: gemm_streamed

defines:
  ITEMS: batch
  LONG: max(m, n, 1)
  SHORT: max(min(m, n), 1)
  SUMMED: max(k, 1)
  ALONG: not trans_a if m > n else trans_b
