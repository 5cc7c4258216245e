# On AMX, or the vectors' dot products. Each variant defines ISA and AMX.
base: [../../common/cpu/isa.yaml, ../../common/cpu/dots/dots.yaml]
source: dots.c
entry: gemm_to_i32_dots

defines:
  # B's rows are only copied if they run along k, unless transposing C costs more than packing B.
  SWAPS: trans_b and m * (k + 8 * n) < n * k
  ITEMS: 1
  ROWS: max(n if SWAPS else m, 1)
  COLUMNS: max(m if SWAPS else n, 1)
  WORDS: 16 * max(ceil(k / (64 if ISA == AVX512 else 32)), 1)
  PLANES: 1
  PASS_WORDS: 16 * ceil(WORDS / ceil(WORDS / PASS) / 16)

constraints:
  - enough rows and columns, and some depth: min(m, n) >= 3 and k > 0

args:
  - {type: u32, each: [SWAPS]}
