# Legal for any shape. A table falls back on it at shapes unlike those that were tuned, so it too
# follows the layout.
name: general
base: split.yaml

params:
  THREADS: [128, 256]

defines:
  IN_ROWS: inner == 1
  LOADS: 4 if PACK > 1 else 8
  MOST_ACROSS: 16
  WAVES: 16
