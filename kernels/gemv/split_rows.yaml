# Several workgroups to a row, for matrices with too few rows to fill the device.
name: split_rows
base: rows.yaml

params:
  LANES: [256]
  ROWS: [1, 2]
  DEPTH: [2]
  # The workgroups to aim for on each compute unit.
  WAVES: [4, 16]

default: {LANES: 256}

defines:
  PARTIAL: 1
  WANTED_GROUPS: WAVES * COMPUTE_UNITS

# Shorter rows do not repay a second launch.
constraints:
  - long rows: STEPS >= 8

workspace:
  - {name: partial, type: ACC, size: batch * Y_LENGTH * SLICES}

launches:
  - {source: rows.kc, workgroup: [THREADS, 1, 1], groups: [GROUPS, SLICES]}
  - {source: sum_partials.kc, workgroup: [128, 1, 1], groups: [ceil(batch * Y_LENGTH / 16)]}
