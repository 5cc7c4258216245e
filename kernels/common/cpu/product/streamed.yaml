# The base of the cpu variants for products with a short side.
#
# Needs: ITEMS in the batch; LONG and SHORT, the two sides of C; SUMMED, which is k; and ALONG,
#        whether the large operand is contiguous along k.
# Gives: the arguments of streamed.h's STREAMING.
base: [../isa.yaml, output.yaml]

params:
  # The KiB of the large operand, or arithmetic that takes as long, for which a thread is woken.
  SHARE: [32, 256]
  # How readily k is cut into parts, and the depth of a block: in percent of what usually suits.
  SPLIT: [100, 0, 200]
  DEPTH: [100, 50, 200]

defines:
  # Slabs are as equal as whole tiles allow.
  SLAB: SHORT if SHORT <= 192 else 48 * ceil(SHORT / ceil(SHORT / 192) / 48)
  PADDED: 16 * ceil(SLAB / 16)
  # The reals that a thread keeps in L2 for its sums, and again for its copy of the small operand.
  IN_L2: 262144 // ACC_BYTES

  WORK: ITEMS * LONG * SUMMED * (DTYPE_BYTES + ACC_BYTES * SLAB // 24)
  THREADS: max(1, min(WORK // (SHARE * 1024), device.compute_units))
  # The jobs for one product: enough that those of the whole batch divide evenly among the threads.
  EVEN: min(max(ITEMS & -ITEMS, 1), THREADS & -THREADS)
  CREW: THREADS // EVEN if ITEMS < 4 * THREADS else 1
  # Each piece copies the small operand again, and each part adds a pass over the sums. They balance
  # where a job is about four times as deep as it is wide.
  BALANCED: min(sqrt(CREW * SUMMED / LONG / 4), SUMMED / SLAB / 16) * SPLIT / 100
  PARTS: max(min(1 << floor(log2(max(BALANCED, 1))), CREW & -CREW), CREW // ceil(LONG / 16))
  WIDEST: 16 * max(1, IN_L2 // PADDED // 16)

  # Along k, long runs are read, unless they have to be widened into L1 for a tile. Across k, a block
  # has a row for each step, and those may all fall into the same cache sets.
  DEPTH_ALONG: WIDEST if DTYPE_ID == ACC_ID or SHORT <= 12 else 512
  DEPTH_ACROSS: 256 if SHORT == 1 else 64 if SHORT > 32 or LONG <= 1024 else 32
  BLOCK_K: 16 * ceil(min(SUMMED, (DEPTH_ALONG if ALONG else DEPTH_ACROSS) * DEPTH / 100) / 16)

  # Upper bounds, since streamed.c rounds each piece up and pads it.
  SUMS_BY_THREAD: THREADS * (min(LONG, WIDEST) + 32)
  SUMS_BY_JOB: ITEMS * PARTS * (3 * LONG + 32)
  SUMS: (PADDED if SHORT > 1 else 1) * max(SUMS_BY_THREAD, SUMS_BY_JOB if PARTS > 1 else 0)

constraints:
  - at most 192 rows or columns, or a large operand that runs along k: SHORT <= 192 or ALONG

args:
  - {name: threads, type: u32, value: THREADS}
  - {name: pieces, type: u32, value: CREW // PARTS}
  - {type: u32, each: [SLAB, PARTS, WIDEST, BLOCK_K]}

workspace:
  # With 16 more to align it to a cache line.
  - name: scratch
    type: ACC
    size: 16 + THREADS * (PADDED + 48) * BLOCK_K + SUMS
