# W is decoded a strip at a time, to words that hold its codes' values exactly, and each block's sums
# are scaled. Each variant defines ISA, AMX and IN_INTEGERS, which is whether the words hold those.
base: [common.yaml, ../../common/cpu/dots/dots.yaml]
source: dots.c
entry: qgemm_dots
when: not DTYPE_HAS_OFFSETS

defines:
  PER_WORD: 4 if IN_INTEGERS and ISA == AVX512 else 2
  # A step of words lies within one block.
  IN_WHOLE_STEPS: k % (16 * PER_WORD) == 0 and (SCALES_K == 1 or SCALE_DEPTH % (16 * PER_WORD) == 0)
  SUITS_INTEGERS: act.i8 and not DTYPE_EXPONENT_BITS
  ITEMS: 1
  ROWS: max(n, 1)
  COLUMNS: max(m, 1)
  WORDS: max(k // PER_WORD, 16)
  # An f16 is the sum of two bf16.
  PLANES: 2 if act.f16 else 1
  PASS_WORDS: min(PASS, WORDS)

constraints:
  - codes side by side, and a depth and blocks of whole steps: IN_STEPS and IN_WHOLE_STEPS
  - activations in i8, or in halves for floats: SUITS_INTEGERS if IN_INTEGERS else not act.f32
  - at least 5 rows: m >= 5

args:
  - {name: in_integers, type: u32, value: IN_INTEGERS}
