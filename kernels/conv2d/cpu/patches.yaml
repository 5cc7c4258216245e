# Filters in the lanes, for any layout. No window is copied, only the pixels that they share.
base: [common.yaml, boxes.yaml]
source: patches.c
entry: conv2d_patches

params:
  BOX_PIXELS: [256, 128, 512]
  MOST_FILTERS: [288, 96, 576]
  # The most terms that a tile sums in registers.
  PASS_TERMS: [288, 144, 576]

defines:
  # Every panel's width divides 96.
  BOX_FILTERS: min(MOST_FILTERS, 96 * ceil(GROUP_FILTERS / 96))
  PANEL_FILTERS: 48
  SUMS_STEP: BOX_FILTERS + 16
  # As many as give one run of a filter's weights for each pass.
  MOST_CHANNELS: PASS_TERMS * 2 // 3 if filters_last else 16 * max(PASS_TERMS // (16 * r * s), 1)
  CHANNEL_BLOCKS: max(ceil(GROUP_CHANNELS / MOST_CHANNELS), 1)
  PATCH_CHANNELS: max(min(16 * ceil(GROUP_CHANNELS / CHANNEL_BLOCKS / 16), GROUP_CHANNELS), 1)
  # Places that are a power of two apart would fall into the same cache sets.
  PATCH_PITCH: PATCH_CHANNELS + (16 if PATCH_CHANNELS % 128 == 0 else 0)
  ALL_PANELS: groups * 16 * ceil(GROUP_FILTERS / 16) * TERMS

constraints:
  # Otherwise transposing X and Y costs more than gathering windows.
  - channels last, or windows that overlap in long sums: >-
      channels_last or GROUP_FILTERS >= 16 and TERMS >= 128 and (r * s > 1 or OUT_H * OUT_W < 16)
