# One channel and one filter in a group, with channels in the lanes.
base: [common.yaml, boxes.yaml]
source: depthwise.c
entry: conv2d_depthwise

params:
  BOX_PIXELS: [512, 128, 2048]
  PANEL_FILTERS: [32, 16, 64]

defines:
  BOX_FILTERS: 1024
  PATCH_CHANNELS: 1
  PATCH_PITCH: PANEL_FILTERS
  SUMS_STEP: PANEL_FILTERS
  PASS_TERMS: r * s
  ALL_PANELS: 16 * ceil(groups / 16) * TERMS

constraints:
  - one channel and one filter in a group: GROUP_CHANNELS == GROUP_FILTERS == 1
  # Long rows fill the lanes without being transposed.
  - channels last, or 8 channels of small images: channels_last or groups >= 8 and OUT_W <= 64
