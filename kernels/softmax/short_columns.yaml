# A team to a strip of columns.
name: short_columns
base: held.yaml

params:
  # The widest strip, in packs.
  STRIP: [8, 32]
  WORDS: [32, 16]

defines:
  IN_ROWS: 0
  THREADS: 128
  MOST_ACROSS: STRIP
  MOST_TEAM: 512

constraints:
  - an axis that is not the last: inner != 1
