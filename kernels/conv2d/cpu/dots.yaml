# Implicit GEMM in bf16 that is not widened. Each variant defines AMX.
base: [common.yaml, ../../common/cpu/dots/dots.yaml]
source: dots.c
entry: conv2d_dots
when: DTYPE == 'bf16'

# Otherwise gathering windows costs more than the narrow products save.
by_default: GROUP_FILTERS >= 16 and (TERMS >= 64 if channels_last else AMX or COLUMNS >= 16)

defines:
  ISA: AVX512
  ITEMS: 1 if channels_last else max(n, 1)
  ROWS: max(ALL_PIXELS if channels_last else GROUP_FILTERS, 1)
  COLUMNS: max(GROUP_FILTERS if channels_last else OUT_H * OUT_W, 1)
  WORDS: 16 * max(ceil(TERMS / 32), 1)
  PLANES: 1
  PASSES: ceil(WORDS / (PASS * (2 if COLUMNS <= 192 else 1)))
  PASS_WORDS: 16 * ceil(WORDS / PASSES / 16)
  COPIES_ROWS: not FEW_COLUMNS

constraints:
  - 8 filters in a group, 8 pixels and 16 terms: n > 0 and min(ROWS, COLUMNS) >= 8 and TERMS >= 16
  - filters laid out as the images are: channels_last == filters_last or r * s == 1
  # As window_panels.h's MOST_PANEL_TAPS.
  - channels last, or at most 49 taps: channels_last or r * s <= 49

args:
  - {type: u32, each: [COPIES_ROWS]}
