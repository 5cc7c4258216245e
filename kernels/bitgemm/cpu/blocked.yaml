# Population counts on blocks of B that stay in a core's cache. Each variant defines ISA.
base: ../../common/cpu/isa.yaml
source: blocked.c
entry: bitgemm_blocked

defines:
  # In words, as planes.h lays them out.
  LINE: 8 * PLANES * ceil(k / 512)
  BLOCK: 64 // PLANES * LINE
  # A thread should have some microseconds of work.
  MEMBERS: max(1, min(device.compute_units, (m + 4) * n * LINE // 2 ** 15))

args:
  - {name: members, type: u32, value: MEMBERS}

workspace:
  # All of A, and a block of B for each thread; with 8 more to align it to a cache line.
  - {name: packed, type: u64, size: 8 + m * LINE + MEMBERS * BLOCK}
