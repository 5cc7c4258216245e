# For depthwise convolution, and other groups with too few filters to fill a packed tile.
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
  BAND_ROWS: max(min(BAND_ELEMENTS // (max(SHEETS, 1) * PITCH), OUT_H), 1)
  SHEET_SIZE: (BAND_ROWS + (r - 1) // stride_h * dilation_h) * PITCH
  # The sums and the sheets, with 128 to spare after each; and a filter with its bias.
  ROOM_SIZE: 16 * ceil((BAND_ROWS * PITCH + SHEETS * SHEET_SIZE + 2 * 128 + TERMS + 1) / 16)

constraints:
  - row-major tensors: not channels_last
  - at most 8 filters in a group: GROUP_FILTERS <= 8 and GROUP_CHANNELS > 0
  - a band of rows that fits its scratch space: ROOM_SIZE <= 2 ** 20

args:
  - {type: u32, each: [BAND_ROWS, LONG_RUNS, ROOM_SIZE]}

workspace:
  - {name: offsets, type: u32, size: TERMS}
  # With 16 more to align it to a cache line.
  - {name: direct_rooms, type: ACC, size: 16 + ROOMS * ROOM_SIZE}
