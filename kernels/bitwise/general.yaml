# Legal for any length and alignment.
name: general
source: general.kc

params:
  THREADS: [128, 256]
  LOADS: [1, 2, 4]

default: {THREADS: 256, LOADS: 1}

args:
  - name: packs
    type: u32
    value: n // 128 if min(align(a), align(b), align(c)) >= 16 else 0

workgroup: [THREADS]
groups: ["max(1, min(ceil(BYTES / (16 * THREADS * LOADS)), device.max_groups_x))"]
