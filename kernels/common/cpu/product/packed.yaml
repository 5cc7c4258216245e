# The base of the cpu variants that use packed.h, for sizes that are called m, n and k.
#
# Needs: ITEMS, the batch; TILE_M and TILE_N, the shape of one of the ISA's packed tiles;
#        IS_NARROWED, whether C is narrower than the sums; and
#        DEPTH_UNIT, of which a panel's depth is a multiple.
# Gives: the arguments and the workspace of BLOCKING.

params:
  # A panel of A and a panel of B, in percent of L1. Above 100 they stream from L2, which often
  # costs less than the passes over C that deeper panels save.
  L1_SHARE: [150, 75, 100, 200, 300]
  # A block of B, in percent of L2, which another hardware thread may be using too.
  L2_SHARE: [30, 15, 50, 75]
  # The most rows of A that are packed at once. B is packed again for each such slab.
  SLAB_ROWS: [4096, 1024]

defines:
  L1_BYTES: device.l1_cache if device.l1_cache > 0 else 32768
  L2_BYTES: device.l2_cache if device.l2_cache > 0 else 524288
  DEPTH_IN_L1: L1_BYTES * L1_SHARE // 100 // (ACC_BYTES * (TILE_M + TILE_N))
  BLOCK_K: max(16, min(DEPTH_UNIT * ceil(DEPTH_IN_L1 / DEPTH_UNIT), 16 * ceil(k / 16), 2048))
  BLOCK_N: TILE_N * max(1, min(L2_BYTES * L2_SHARE // 100 // (ACC_BYTES * BLOCK_K), 1024) // TILE_N)
  # The products of a batch get a thread each if they are small, and sharing one would gain little.
  WORK: m * n * max(k, 1)
  APART: WORK <= 2 ** 20 or (WORK <= 2 ** 24 and 2 * ITEMS > device.compute_units)
  SIDE_BY_SIDE: min(ITEMS, device.compute_units) if APART else 1
  # A slab of B has a block for each thread, so a thread mostly multiplies what it has just packed.
  SLAB_BLOCKS: 1 if SIDE_BY_SIDE > 1 else device.compute_units
  SLAB_M: TILE_M * ceil(min(m, SLAB_ROWS) / TILE_M)
  SLAB_N: TILE_N * ceil(min(n, BLOCK_N * SLAB_BLOCKS) / TILE_N)
  # Each thread packs its own A where that adds a few percent, and the copies fit the caches.
  OWNS_A: n >= 512 * SLAB_BLOCKS - 768 and SLAB_M * SLAB_BLOCKS <= 8192
  A_COPIES: SLAB_BLOCKS if OWNS_A else 1
  # Sums for a narrower C are kept aside. A is packed again for each such span of columns.
  SPAN_N: max(SLAB_N, TILE_N * ceil(min(n, 2048) / TILE_N)) if IS_NARROWED else 0
  # With 16 more to align it to a cache line.
  PACKED_SIZE: 16 + SIDE_BY_SIDE * ((A_COPIES * SLAB_M + SLAB_N) * BLOCK_K + SLAB_M * SPAN_N)

args:
  - {name: tile_m, type: u32, value: TILE_M}
  - {name: panel_depth, type: u32, value: BLOCK_K}
  - {name: block_columns, type: u32, value: BLOCK_N}
  - {type: u32, each: [SLAB_M, SLAB_N, SPAN_N, SIDE_BY_SIDE, A_COPIES]}

workspace: [{name: packed, type: ACC, size: PACKED_SIZE}]
