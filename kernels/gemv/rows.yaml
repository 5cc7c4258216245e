# A subgroup or several to a few rows.
name: rows
base: sliced.yaml
source: rows.kc

params:
  # The threads of a team, its rows, and how many full packs of each a thread loads at once.
  LANES: [32, 64, 128, 256]
  ROWS: [1, 2, 4]
  DEPTH: [1, 2, 4]

default: {LANES: 128, ROWS: 2, DEPTH: 2}

defines:
  THREADS: max(LANES, 128)
  X_IN_PACKS: align(x) >= 16 and incx == 1 and (batch <= 1 or stride_x % FULL_PACK == 0)
  PACK: FULL_PACK if A_IN_PACKS and X_IN_PACKS else 1
  # A full pack takes the registers of four single elements.
  LOADS: DEPTH if PACK > 1 else 4 * DEPTH
  STEP: LANES * LOADS * PACK
  PRODUCT_TEAMS: ceil(m / ROWS)
  GROUPS: ceil(batch * PRODUCT_TEAMS / (THREADS // LANES))
  STAGED: 0

constraints:
  - a matrix that is not transposed: not trans
  # Fewer loads leave memory idle, and more cost too many registers.
  - 2 <= ROWS * DEPTH <= 8

args:
  - {name: product_teams, type: u32, value: PRODUCT_TEAMS}

workgroup: [THREADS, 1, 1]
groups: [GROUPS]
