# Several workgroups to a strip, for columns that are long or too few to fill the device.
name: split_columns
base: split.yaml

params:
  STRIP: [8, 32]
  WAVES: [4, 8]

defines:
  IN_ROWS: 0
  THREADS: 256
  LOADS: 4
  MOST_ACROSS: STRIP

constraints:
  - a few long columns, along an axis that is not the last: inner != 1 and SLICES > 1
