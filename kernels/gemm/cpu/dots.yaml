# Products of bf16 that are not widened. Each variant defines AMX.
base:
  - ../../common/cpu/isa.yaml
  - ../../common/cpu/product/output.yaml
  - ../../common/cpu/dots/dots.yaml
source: driver.c
entry: gemm_dots
when: DTYPE == 'bf16'

defines:
  ISA: AVX512
  # B's rows are read in place if they run along k, unless transposing C costs more than packing B.
  SWAPS: trans_b and (trans_a or m * (k + 2 * n) < n * k)
  ITEMS: max(batch, 1)
  ROWS: max(n if SWAPS else m, 1)
  COLUMNS: max(m if SWAPS else n, 1)
  WORDS: 16 * max(ceil(k / 32), 1)
  PLANES: 1
  # With fewer columns, the reading of long runs matters more than L1.
  PASSES: ceil(WORDS / (PASS * (8 if FEW_COLUMNS else 2 if COLUMNS <= 192 else 1)))
  PASS_WORDS: 16 * ceil(WORDS / PASSES / 16)
  COPIES_ROWS: not FEW_COLUMNS
  PREFETCHES: 4 * ITEMS * ROWS * WORDS > DOT_THREADS * device.l2_cache // 2

constraints:
  - enough rows and columns, and a depth of 32: min(m, n) >= (3 if AMX else 5) and k >= 32
  - 16384 products: m * n * k >= 16384

args:
  - {type: u32, each: [SWAPS, COPIES_ROWS, PREFETCHES]}
