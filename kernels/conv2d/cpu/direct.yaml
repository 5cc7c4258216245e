# For groups with too few filters to fill a packed tile, as in depthwise convolution, or with too few
# terms to pay for packing, as in a network's first layer.
base: common.yaml
source: direct.c
entry: conv2d_direct

params:
  # About how many elements of X a job stages.
  BAND_ELEMENTS: [4096, 1024, 16384]
  # Keeps 8 vectors of sums in registers, instead of 4.
  LONG_RUNS: [0, 1]

defines:
  # See direct.c.
  SHEETS: GROUP_CHANNELS * min(r, stride_h) * min(s, stride_w)
  PITCH: OUT_W + (s - 1) // stride_w * dilation_w
  # As loops.h's SHARING_FILTERS.
  AT_ONCE: 4 if GROUP_FILTERS >= 3 else 1
  BAND_ROWS: max(min(BAND_ELEMENTS // (max(SHEETS, AT_ONCE) * PITCH), OUT_H), 1)
  SHEET_SIZE: (BAND_ROWS + (r - 1) // stride_h * dilation_h) * PITCH
  # Each filter's sums, weights and bias; and the sheets. Sums and sheets have some to spare.
  ROOM_SIZE: 16 * ceil((AT_ONCE * (BAND_ROWS * PITCH + 144 + TERMS + 1) + SHEETS * SHEET_SIZE + 128) / 16)

constraints:
  - row-major tensors: not channels_last
  - at most 8 filters in a group, or at most 32 terms in windows that overlap: >-
      GROUP_CHANNELS > 0 and (GROUP_FILTERS <= 8 or TERMS <= 32 and r * s > 2 * stride_h * stride_w)
  - a band of rows that fits its scratch space: ROOM_SIZE <= 2 ** 20

# A job takes all of a group's filters.
by_default: GROUP_FILTERS <= 8 or n * groups * ceil(OUT_H / BAND_ROWS) >= ROOMS

args:
  - {type: u32, each: [BAND_ROWS, LONG_RUNS, AT_ONCE, ROOM_SIZE]}

workspace:
  - {name: offsets, type: u32, size: TERMS}
  # With 16 more to align it to a cache line.
  - {name: direct_rooms, type: ACC, size: 16 + ROOMS * ROOM_SIZE}
