# Many rows go in the lanes, a block at a time. A few go through slices of the keys together.
base: ../../common/cpu/isa.yaml
source: driver.c
entry: attention_on_host

params:
  KEYS: [64, 32, 128]
  # The thousands of products for which a thread is woken.
  SHARE: [64, 512]

defines:
  THREADS: max(1, min(QUERIES * kv * (d + dv) // (SHARE * 1024), device.compute_units))
  # As loops.h has them.
  BLOCK_ROWS: 64 if ISA == AVX512 else 16 if ISA == AVX2 else 8
  IS_THIN: SHARERS <= min(BLOCK_ROWS * 5 // 8, 24)
  SLICES: max(1, min(ceil(2 * THREADS / max(1, batch * kv_heads)), kv // 256)) if IS_THIN and THREADS > 1 else 1
  ROOM: 16 * ceil(((64 + KEYS) * (d + dv) + 64 * KEYS) / 16)

args:
  - {type: u32, each: [THREADS, IS_THIN, SLICES, ROOM]}
  - {name: block_keys, type: u32, value: KEYS}

workspace:
  # With 16 more to align it to a cache line.
  - {name: rooms, type: f32, size: 16 + THREADS * ROOM}
  - {name: partial, type: f32, size: QUERIES * SLICES * (dv + 2) if IS_THIN else 0}
