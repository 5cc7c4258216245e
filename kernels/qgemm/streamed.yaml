# One row of X: a GEMV.
name: streamed
source: streamed.kc

params:
  # A workgroup's teams, the threads of one, and the rows of W that it takes.
  TEAMS: [1, 2, 4]
  LANES: [16, 32, 64, 128]
  ROWS: [2, 4, 8]
  AHEAD: [0, 1]
  BATCH: [1]

default: {TEAMS: 2, LANES: 64, ROWS: 4, AHEAD: 0}

defines:
  THREADS: TEAMS * LANES
  IN_DIGITS: 0

constraints:
  - codes side by side, in rows and blocks of whole, aligned packs: IN_PACKS
  - activations that are not i8: not (act.i8 and (DTYPE_EXPONENT_BITS or DTYPE_HAS_OFFSETS))
  - a single row, or if it takes batches, several: (BATCH == 1) == (m <= 1)
  - THREADS >= 64

workgroup: [THREADS]
groups: [ceil(m / BATCH) * ceil(n / (TEAMS * ROWS))]
tiles: [n / (TEAMS * ROWS), m / BATCH]
shared:
  - {name: shares, type: f32, size: BATCH * TEAMS * ROWS * (LANES + 1)}
