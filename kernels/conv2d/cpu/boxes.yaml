# What the variants with filters in the lanes share. Each gives BOX_PIXELS; BOX_FILTERS and
# PANEL_FILTERS, the most in a job and in a panel; and PATCH_CHANNELS, PATCH_PITCH, SUMS_STEP,
# PASS_TERMS and ALL_PANELS, the reals in all panels. It follows common.yaml among their bases.

defines:
  BOX_COLUMNS: ceil(OUT_W / ceil(OUT_W / BOX_PIXELS))
  BOX_ROWS: max(min(BOX_PIXELS // OUT_W, OUT_H), 1)
  BOX_IMAGES: max(min(BOX_PIXELS // (OUT_H * OUT_W), n), 1)
  # As patch.h lays a box out.
  PATCH_ROWS: min((BOX_ROWS - 1) * stride_h + (r - 1) * dilation_h + 1, r * BOX_ROWS)
  PATCH_COLUMNS: min((BOX_COLUMNS - 1) * stride_w + (s - 1) * dilation_w + 1, s * BOX_COLUMNS)
  PATCH: (BOX_IMAGES * PATCH_ROWS * PATCH_COLUMNS + 256) * PATCH_PITCH
  # With few pixels, waiting for the team costs more than packing a panel for each box.
  PACKS_FIRST: ALL_PIXELS > max(512, BOX_PIXELS) and TERMS > 0 and not PREPARED
  PANEL_ROOM: PASS_TERMS * PANEL_FILTERS
  # The parts of a box_job, each with up to a cache line after it.
  JOB_TABLES: (BOX_PIXELS + 8) * (1 + SUMS_STEP) + PATCH_CHANNELS * r * s + BOX_FILTERS
  BOX_ROOM: 16 * ceil(6 + (JOB_TABLES + PANEL_ROOM + PATCH) / 16)

args:
  - type: u32
    each: [BOX_IMAGES, BOX_ROWS, BOX_COLUMNS, BOX_FILTERS, PATCH_CHANNELS, PATCH_PITCH, SUMS_STEP,
           PASS_TERMS, PACKS_FIRST, PANEL_ROOM, BOX_ROOM]

# With 16 more elements each, to align them to a cache line.
workspace:
  - {name: panels, type: ACC, size: 16 + ALL_PANELS if PACKS_FIRST else 0}
  - {name: box_rooms, type: ACC, size: 16 + ROOMS * BOX_ROOM}
