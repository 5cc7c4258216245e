# Several subgroups to a row. Where the largest team is too small, its threads hold more.
name: long_rows
base: held.yaml

params:
  LEAST_WORDS: [16, 8, 32]

defines:
  THREADS: 128
  MOST_TEAM: 1024 if device.max_workgroup >= 1024 else 256
  WORDS: 32 if n * ACC_BYTES > 4 * LEAST_WORDS * MOST_TEAM else LEAST_WORDS

constraints:
  - long rows, along the last axis: inner == 1 and DOWN > 32
