# What the variants that cut lines into slices share.
base: [../common/portable/lines.yaml, ../common/portable/split_lines.yaml]

defines:
  # Every team reads what all slices found.
  MOST_SLICES: 8 * DOWN

workspace:
  - {name: slice_tops, type: ACC, size: outer * inner * SLICES}
  - {name: slice_sums, type: ACC, size: outer * inner * SLICES}

launches:
  - source: measure_slices.kc
    workgroup: [GROUP_SIZE, 1, 1]
    groups: [LAYER_GROUPS, SLICES, LAYERS]
    shared:
      - {name: meeting, type: ACC, size: MEETING_SIZE}
  - source: normalize_slices.kc
    workgroup: [GROUP_SIZE, 1, 1]
    groups: [LAYER_GROUPS, SLICES, LAYERS]
    shared:
      - {name: meeting, type: ACC, size: MEETING_SIZE}
