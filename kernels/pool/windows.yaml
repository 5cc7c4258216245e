# A thread to a few windows, of four channels each where those lie together. Legal for any shape.
name: windows
source: windows.kc

params:
  THREADS: [128, 256]
  DEPTH: [1, 2, 4]

defines:
  CHANNELS_LAST: channels_last
  WIDTH: 4 if channels_last and c % 4 == 0 and min(align(x), align(y)) >= 16 else 1
  # Small windows are unrolled, and so compiled apart.
  KNOWN_R: r if r * s <= 25 else 0
  KNOWN_S: s if r * s <= 25 else 0
  TILES: ceil(COUNT / (WIDTH * THREADS * DEPTH))

constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or DEPTH * r * (s + 1) * (WIDTH + 1) < device.max_loop

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(TILES, 65535)", ceil(TILES / 65535)]
tiles: [TILES]
