# Several workgroups to a strip, for columns that are long or too few to fill the device.
name: split_columns
base: split.yaml

params:
  STRIP: [32, 8]
  LOADS: [8, 4]
  WAVES: [4, 8, 16]

defines:
  IN_ROWS: 0
  THREADS: 256
  MOST_ACROSS: STRIP

constraints:
  - a few long columns, along an axis that is not the last: inner != 1 and SLICES > 1
