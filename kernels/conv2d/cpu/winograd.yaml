# Winograd's F(2 x 2, 3 x 3), with filters in the lanes.
base: [common.yaml, boxes.yaml]
source: winograd.c
entry: conv2d_winograd

params:
  BOX_PIXELS: [256, 128, 512]
  # The most channels that a tile sums in registers.
  PASS_TERMS: [256, 128]

defines:
  # A box has whole tiles, and so at least two rows.
  BOX_COLUMNS: min(2 * ceil(OUT_W / ceil(2 * OUT_W / BOX_PIXELS) / 2), OUT_W)
  BOX_ROWS: min(2 * max(BOX_PIXELS // (2 * OUT_W), 1), OUT_H)
  BOX_FILTERS: min(96 * ceil(GROUP_FILTERS / 96), 1056)
  PANEL_FILTERS: 48
  SUMS_STEP: 48
  PATCH_CHANNELS: 64
  PATCH_PITCH: 80
  ALL_PANELS: 0
  # As winograd.c lays it out.
  BOX_TILES: BOX_IMAGES * ceil(BOX_ROWS / 2) * ceil(BOX_COLUMNS / 2)
  PANEL_ROOM: 48 + 16 * (32 + (BOX_TILES + 8) * (16 * ceil(GROUP_CHANNELS / 16) + 16 + 48))
