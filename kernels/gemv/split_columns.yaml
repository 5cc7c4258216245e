# Several workgroups to a strip, for matrices with too few columns to fill the device.
name: split_columns
base: columns.yaml

params:
  ACROSS: [8, 32]
  DOWN: [8, 32]
  DEPTH: [4]
  # The workgroups to aim for on each compute unit.
  WAVES: [4, 16]

default: {ACROSS: 8, DOWN: 32}

defines:
  PARTIAL: 1
  WANTED_GROUPS: WAVES * COMPUTE_UNITS

workspace:
  - {name: partial, type: ACC, size: batch * Y_LENGTH * SLICES}

launches:
  - source: columns.kc
    workgroup: [THREADS, 1, 1]
    groups: [GROUPS, SLICES]
    shared:
      - {name: column_sums, type: ACC, size: WIDTH * PITCH}
  - {source: sum_partials.kc, workgroup: [128, 1, 1], groups: [ceil(batch * Y_LENGTH / 16)]}
