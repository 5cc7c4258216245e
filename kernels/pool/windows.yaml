# A thread to a few windows, of four channels each where those lie together. Legal for any shape.
name: windows
source: windows.kc

params:
  THREADS: [128, 256]
  # The windows of a thread.
  ROWS: [1, 2, 4, 7]

untuned:
  ROWS: 4 if KNOWN_R and P >= 4 and COUNT >= WIDTH * 2 ** 19 and stride_h <= r * dilation_h <= 8 else 1

defines:
  CHANNELS_LAST: channels_last
  WIDTH: 4 if channels_last and c % 4 == 0 and min(align(x), align(y)) >= 16 else 1
  # Small windows are unrolled, and so compiled apart.
  KNOWN_R: r if r * s <= 25 and dilation_h <= 4 else 0
  KNOWN_S: s if KNOWN_R else 0
  STRIDE_H: stride_h if ROWS > 1 else 1
  DILATION_H: dilation_h if KNOWN_R else 1
  # For a maximum, where the nearest pixel lies in each window that reaches past the image.
  REPEATS_SAFELY: >-
    not IS_MEAN and dilation_h == dilation_w == 1 and pad_h < r and pad_w < s
    and (P - 1) * stride_h < pad_h + h and (Q - 1) * stride_w < pad_w + w
  TILES: ceil(n * c * ceil(P / ROWS) * Q / (WIDTH * THREADS))

constraints:
  - small windows that touch or overlap: ROWS == 1 or KNOWN_R and stride_h <= r * dilation_h <= 8
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or ROWS * r * DILATION_H * (s + ROWS + 1) * (WIDTH + 1) < device.max_loop

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(TILES, 65535)", ceil(TILES / 65535)]
tiles: [TILES]
