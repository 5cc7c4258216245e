# The base of the cpu variants that multiply on AMX, or with the vectors' dot products.
#
# Needs: AMX, 0 or 1; ITEMS, ROWS, COLUMNS, WORDS and PLANES, as dots.h's dot_product has them and
#        none 0; and PASS_WORDS, a multiple of 16 that follows PASS.
# Gives: PASS and FEW_COLUMNS; the argument `amx`, and those of DOT_BLOCKING.

params:
  # The most rows and columns of a job, whose sums and panels stay in L2.
  SIDE: [384, 192, 768]
  # The words of a pass, where its strip is to stay in L1.
  PASS: [256, 128, 512]
  # The thousands of cycles for which a thread is woken.
  SHARE: [8, 64]

defines:
  # Then reading the rows takes longer than multiplying them, and all panels stay in L2.
  FEW_COLUMNS: COLUMNS <= 64
  ITEM_CYCLES: ROWS * (WORDS * (0.25 + COLUMNS * PLANES / (256 if AMX else 32)) + COLUMNS / 8)
  DOT_THREADS: max(1, min(floor(ITEMS * ITEM_CYCLES / (1000 * SHARE)), device.compute_units))
  # The team packs together if several jobs would pack the same, and waiting for that pays.
  SHARES_PANELS: ROWS > min(SIDE, COLUMNS) and (ITEMS == 1 or ITEM_CYCLES > 200000 * DOT_THREADS)
  JOB_ROWS: 32 if FEW_COLUMNS and SHARES_PANELS else min(SIDE, 32 * ceil(ROWS / 32))
  JOB_COLUMNS: min(SIDE, 96 * ceil(COLUMNS / 96))
  # At most 32 MiB, if a job's columns fit that.
  SLAB_JOBS: max(1, 2 ** 23 // (JOB_COLUMNS * WORDS * PLANES))
  SLAB_COLUMNS: min(16 * ceil(COLUMNS / 16), JOB_COLUMNS * SLAB_JOBS) if SHARES_PANELS else 0
  THREAD_WORDS: >-
    JOB_ROWS * (JOB_COLUMNS + 16) + 64 * (PASS_WORDS + 16)
    + (0 if SHARES_PANELS else JOB_COLUMNS * PASS_WORDS * PLANES)

args:
  - {type: u32, each: [DOT_THREADS, JOB_ROWS, JOB_COLUMNS, PASS_WORDS, SLAB_COLUMNS, AMX]}

workspace:
  # With 16 more to align it to a cache line.
  - name: dot_room
    type: u32
    size: 16 + SLAB_COLUMNS * (WORDS + PASS_WORDS) * PLANES + DOT_THREADS * THREAD_WORDS
