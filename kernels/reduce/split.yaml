# What the variants that cut lines into slices share.
base: [../common/portable/lines.yaml, ../common/portable/split_lines.yaml]

defines:
  ADDERS: 128 if SLICES > 64 else 8

workspace:
  - {name: partial, type: ACC, size: outer * inner * SLICES}

launches:
  - source: sum.kc
    workgroup: [GROUP_SIZE, 1, 1]
    groups: [LAYER_GROUPS, SLICES, LAYERS]
    shared:
      - {name: meeting, type: ACC, size: MEETING_SIZE}
  - source: sum_partials.kc
    workgroup: [128, 1, 1]
    groups: ["min(ceil(outer * inner * ADDERS / 128), 65535)"]
