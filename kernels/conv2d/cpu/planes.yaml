# Depthwise convolution by 3 x 3. The planes are read where they lie.
base: common.yaml
source: planes.c
entry: conv2d_planes

params:
  # About how many elements a job computes.
  JOB_ELEMENTS: [2048, 8192]

defines:
  JOB_PLANES: max(min(JOB_ELEMENTS // max(h * w, 1), groups), 1)
  # The sums, the filters and the biases; and a copy of the planes, with the rows that lie round them.
  PLANES_ROOM: 16 * ceil((JOB_PLANES * (2 * h * w + 10) + 2 * w + 16) / 16)

constraints:
  - one channel and one filter in a group: GROUP_CHANNELS == GROUP_FILTERS == 1
  - row-major tensors: not channels_last
  - filters of 3 x 3, with no dilation: r == s == 3 and dilation_h == dilation_w == 1
  - the same stride, 1 or 2, and padding on both axes: stride_h == stride_w <= 2 and pad_h == pad_w
  - a padding of 1, or with a stride at most 1: >-
      max(pad_h, pad_bottom, pad_right) <= 1 and (stride_h == 2 or min(pad_h, pad_bottom, pad_right) == 1)
  - planes of 1 to 65536 pixels: 1 <= h * w <= 65536

args:
  - {type: u32, each: [JOB_PLANES, PLANES_ROOM]}

workspace:
  # With 16 more to align it to a cache line.
  - {name: planes_rooms, type: ACC, size: 16 + ROOMS * PLANES_ROOM}
