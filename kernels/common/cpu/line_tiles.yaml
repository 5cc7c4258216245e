# The base of the cpu variants that work along lines, as reductions and softmax do.
#
# Needs: STRIP, a tile's most columns; ROW_SLICE and COLUMN_SLICE, its most terms; and TERM_COST, the
#        bytes that could be read in a term's time.
# Gives: SLICES, THREADS, and the arguments of line_tiles.h's TILING.
base: isa.yaml

params:
  # The work that a thread takes at once, and for which one is woken, in KiB read.
  JOB: [256, 32]

defines:
  SLICE: ROW_SLICE if inner == 1 else COLUMN_SLICE
  SLICES: ceil(n / SLICE)
  JOB_TERMS: JOB * 1024 // TERM_COST
  THREADS: max(1, min(outer * n * inner // JOB_TERMS, device.compute_units))

args:
  - {type: u32, each: [THREADS, JOB_TERMS, STRIP, SLICE]}
