# The base of the cpu variants that use map.h.
#
# Needs: MOVED, the bytes that a call reads and writes.
# Gives: `threads`, and the arguments of map.h's MAP_OPTIONS.
base: isa.yaml

params:
  # The KiB for which a thread is woken.
  SHARE: [256, 1024]
  # Stores go past the caches when the bytes that are moved exceed this percentage of the largest.
  CACHED: [50, 10, 100000]
  # The bytes by which prefetching leads.
  AHEAD: [2048, 0, 512, 8192]

defines:
  # Or the bytes that could be moved in the time of its arithmetic.
  WORK: MOVED
  THREADS: max(1, min(WORK // (SHARE * 1024), device.compute_units))
  CACHE: device.l3_cache or device.l2_cache or 2 ** 24

args:
  - {name: threads, type: u32, value: THREADS}
  - {name: streams, type: u32, value: MOVED * 100 > CACHE * CACHED}
  - {name: ahead, type: u32, value: AHEAD}
