# A few pixels of 1 x 1 filters, with each pixel's channels side by side: a product with a short side.
base: ../../common/cpu/product/streamed.yaml
source: pointwise.c
entry: conv2d_pointwise

defines:
  ITEMS: 1
  LONG: max(n * h * w, k, 1)
  SHORT: max(min(n * h * w, k), 1)
  SUMMED: max(c, 1)
  ALONG: 1

constraints:
  - filters of 1 x 1 that meet each pixel once, in one group:
      r == s == groups == 1 and ALL_PIXELS == n * h * w and not IS_PADDED
  - channels last, or images of one pixel: channels_last or h * w == 1
  - from 1 to 32 pixels or filters: 0 < min(ALL_PIXELS, k) <= 32
