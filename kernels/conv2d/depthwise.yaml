# A group to each channel, with a few filters in it.
name: depthwise
source: depthwise.kc

params:
  # The results that a thread computes. The images of many networks are multiples of 7 high.
  ROWS: [4, 1, 2, 7, 14]
  THREADS: [128, 256]

defines:
  FILTER_H: r
  FILTER_W: s
  STRIDE_H: stride_h
  DILATION_H: dilation_h
  # The rows of X that a thread reaches.
  SPAN: (ROWS - 1) * stride_h + (r - 1) * dilation_h + 1

constraints:
  - one channel and at most 4 filters in a group: GROUP_CHANNELS == 1 and GROUP_FILTERS <= 4
  - a smaller filter or stride: SPAN <= 64 and r * s <= 128
  - more rows of output: ROWS <= max(4, OUT_H)

workgroup: [THREADS]
groups: [ceil(n * k * ceil(OUT_H / ROWS) * OUT_W / THREADS)]
