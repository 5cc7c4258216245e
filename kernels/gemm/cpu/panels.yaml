# Products with a prepared B, whose panels are read where they lie. Each variant defines AMX.
base:
  - ../../common/cpu/isa.yaml
  - ../../common/cpu/product/output.yaml
  - ../../common/cpu/dots/dots.yaml
source: driver.c
entry: gemm_dots

defines:
  ISA: AVX512
  ITEMS: max(batch, 1)
  ROWS: max(m, 1)
  COLUMNS: max(n, 1)
  WORDS: max(PANEL_WORDS, 16)
  PLANES: 1
  SHARES_PANELS: 0
  SWAPS: 0
  COPIES_ROWS: 1
  PREFETCHES: m > 32
  # With few rows, the reading of long runs matters more than L1.
  PASSES: ceil(WORDS / (PASS * (4 if m <= 8 else 1)))
  PASS_WORDS: 16 * ceil(WORDS / PASSES / 16)

args:
  - {type: u32, each: [SWAPS, COPIES_ROWS, PREFETCHES]}
