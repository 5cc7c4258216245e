# What the variants that cut lines into slices share. Each gives WAVES, the workgroups to aim for
# on each compute unit.
base: lines.yaml

defines:
  PARTIAL: 1
  MOST_SLICES: 16384
  WANTED_SLICES: max(WAVES * COMPUTE_UNITS // max(1, GROUPS), ceil(STEPS / MOST_STEPS))
  SLICE_STEPS: ceil(STEPS / min(MOST_SLICES, WANTED_SLICES))
  SLICES: ceil(STEPS / SLICE_STEPS)
  ADDERS: 128 if SLICES > 64 else 8

args:
  - {name: slices, type: u32, value: SLICES}
  - {name: slice_steps, type: u32, value: SLICE_STEPS}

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

slices: SLICES
