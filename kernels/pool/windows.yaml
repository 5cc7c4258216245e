# A thread to a few windows, of four channels each where those lie together, or else four abreast. Legal for any shape.
name: windows
source: windows.kc

params:
  THREADS: [128, 256]
  # The windows of a thread.
  COLUMNS: [1, 4]
  ROWS: [1, 2, 4, 7]

untuned:
  COLUMNS: 4 if SUITS_COLUMNS and COUNT >= 2 ** 16 else 1
  ROWS: 4 if KNOWN_R and P >= 4 and COUNT >= WIDTH * 2 ** 19 and stride_h <= r * dilation_h <= 8 else 1

defines:
  CHANNELS_LAST: channels_last
  WIDTH: 4 if channels_last and c % 4 == 0 and min(align(x), align(y)) >= 16 else COLUMNS
  # Small windows are unrolled, and so compiled apart.
  KNOWN_R: r if r * s <= 25 and dilation_h <= 4 else 0
  KNOWN_S: s if KNOWN_R else 0
  STRIDE_H: stride_h if ROWS > 1 else 1
  DILATION_H: dilation_h if KNOWN_R else 1
  # Windows abreast load their rows in vec4s, each of which is wholly inside the image or outside.
  SUITS_COLUMNS: >-
    not channels_last and KNOWN_R and w % 4 == Q % 4 == 0 and min(align(x), align(y)) >= 16
    and dilation_w == 1 and stride_w <= 4 and s <= 8
  STRIDE_W: stride_w if COLUMNS > 1 else 1
  # The columns before the first window in its vec4.
  LEAD: -pad_w % 4 if COLUMNS > 1 else 0
  # For a maximum, where the nearest pixel lies in each window that reaches past the image.
  REPEATS_SAFELY: >-
    not IS_MEAN and dilation_h == dilation_w == 1 and pad_h < r and pad_w < s
    and (P - 1) * stride_h < pad_h + h and (Q - 1) * stride_w < pad_w + w
  TILES: ceil(n * c * ceil(P / ROWS) * Q / (WIDTH * THREADS))

constraints:
  - row-major rows of whole vec4s, and small windows: COLUMNS == 1 or SUITS_COLUMNS
  - small windows that touch or overlap: ROWS == 1 or KNOWN_R and stride_h <= r * dilation_h <= 8
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or ROWS * r * DILATION_H * (s + ROWS + 1) * (WIDTH + 1) < device.max_loop

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(TILES, 65535)", ceil(TILES / 65535)]
tiles: [TILES]
