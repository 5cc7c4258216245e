# The base of the variants that use map.kc.
#
# Needs: COUNT; OUT_BYTES, the size of an element of the result; and IN_VEC4S, whether the result
#        can be stored as vec4s.
# Gives: GROUPS, and the arguments and defines that map.kc needs.
params:
  THREADS: [256, 128, 512]
  # The bytes of the result that a thread makes, in units of 16.
  DEPTH: [2, 1, 4]

defines:
  VEC4S: max(4 * DEPTH // OUT_BYTES, 1)
  TILE: THREADS * VEC4S * 4
  TILES: COUNT // TILE if IN_VEC4S else 0
  JOBS: TILES + ceil((COUNT - TILES * TILE) / THREADS)
  GROUPS: min(JOBS, device.max_groups_x or JOBS)

args:
  - {type: u32, each: [COUNT, TILES, JOBS]}

tiles: [COUNT / TILE]
