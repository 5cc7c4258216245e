# What the variants that use tiles.kc share. Each defines OUT_BYTES, of an element of its result,
# and IN_FOURS: whether four of those can be stored at once.
params:
  THREADS: [256, 128, 512]
  # The bytes of the result that a thread makes, in units of 16.
  DEPTH: [2, 1, 4]

defines:
  FOURS: max(4 * DEPTH // OUT_BYTES, 1)
  TILE: THREADS * FOURS * 4
  TILES: COUNT // TILE if IN_FOURS else 0
  JOBS: TILES + ceil((COUNT - TILES * TILE) / THREADS)
  GROUPS: min(JOBS, device.max_groups_x or JOBS)

args:
  - {name: count, type: u32, value: COUNT}
  - {name: tiles, type: u32, value: TILES}
  - {name: jobs, type: u32, value: JOBS}

tiles: [COUNT / TILE]
