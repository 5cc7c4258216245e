# A thread to a few packs of the result. Legal for any shape.
name: packs
source: packs.kc

params:
  THREADS: [128, 256]
  DEPTH: [2, 1, 4]

defines:
  ACC: "'f64' if DTYPE == 'f64' else 'f32'"
  FULL_PACK: 16 // DTYPE_BYTES
  PACK: FULL_PACK if n % FULL_PACK == 0 and min(align(table), align(y)) >= 16 else 1
  TILES: ceil(COUNT / (PACK * THREADS * DEPTH))

workgroup: [THREADS]
# Every API allows 65535 groups on each axis.
groups: ["min(TILES, 65535)", ceil(TILES / 65535)]
tiles: [TILES]
