# A thread to a few pairs of several heads. Legal for any shape.
name: pairs
source: pairs.kc

params:
  THREADS: [128, 256]
  HEADS: [2, 1, 4]

defines:
  INTERLEAVED: interleaved
  APPENDS: appends
  IN_FOURS: >-
    (d | turned) % 8 == (x_batch | x_head | x_token | y_batch | y_head | y_token) % 4 == 0
    and min(align(x), align(y), align(cosines), align(sines)) >= 16
  JOBS: batch * tokens * ceil(heads / HEADS) * d // (8 if IN_FOURS else 2)

args:
  - {type: u32, each: [JOBS]}

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(ceil(JOBS / THREADS), 65535)", ceil(JOBS / THREADS / 65535)]
tiles: [JOBS / THREADS]
