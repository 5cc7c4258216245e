# Small workgroups and single elements. Legal for any shape.
name: general
base: split.yaml

params:
  THREADS: [128, 64]

defines:
  IN_ROWS: 0
  PACK: 1
  LOADS: 4
  MOST_ACROSS: 4
  WAVES: 16
