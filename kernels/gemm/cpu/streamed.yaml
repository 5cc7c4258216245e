# Products with a short side.
base: ../../common/cpu/product/streamed.yaml
source: driver.c
entry: gemm_streamed

# Many cores with wide vectors spend longer on packing a transposed B than on reading it again.
by_default: SHORT <= 192 or ISA == AVX512 and DTYPE_BYTES >= 4 and device.compute_units >= 8 and SHORT <= 384

defines:
  ITEMS: batch
  LONG: max(m, n, 1)
  SHORT: max(min(m, n), 1)
  SUMMED: max(k, 1)
  ALONG: not trans_a if m > n else trans_b

constraints:
  # AVX2's tiles of four rows read a wide B again so often that packing it is up to twice as fast.
  - under 32 rows, or a B that is narrow or transposed: ISA != AVX2 or ALONG or not 32 <= m <= n or n < 1024
