# Implicit GEMM with pixels in the lanes, for any shape.
base: common.yaml
source: implicit.c
entry: conv2d_implicit

params:
  # Which of GEMM's packed tiles.
  TILE: [0, 1]
  # What a job takes. Every tile's width divides 192, and its height 24.
  BLOCK_PIXELS: [192, 384]
  MOST_FILTERS: [264, 120, 528]
  # The depth of a panel, before it is rounded to whole channels.
  BLOCK_TERMS: [288, 144, 576]

defines:
  BLOCK_CHANNELS: max(min(BLOCK_TERMS // (r * s), GROUP_CHANNELS), 1)
  BLOCK_FILTERS: min(MOST_FILTERS, 24 * ceil(GROUP_FILTERS / 24))

constraints:
  - row-major tensors: not channels_last

args:
  - {type: u32, each: [TILE, BLOCK_PIXELS, BLOCK_FILTERS, BLOCK_CHANNELS]}

# With 16 more elements each, to align them to a cache line.
workspace:
  - {name: packed, type: ACC, size: 16 + groups * (GROUP_FILTERS + 11) * TERMS}
  - name: implicit_rooms
    type: ACC
    size: 16 + ROOMS * (BLOCK_FILTERS + BLOCK_CHANNELS * r * s) * BLOCK_PIXELS
