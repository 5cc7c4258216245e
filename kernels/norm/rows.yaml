# A team to a row, which stays in its registers if it fits. Legal for any shape.
name: rows
base: ../common/portable/lines.yaml
source: rows.kc

params:
  THREADS: [128, 256]
  # The largest team, and the most packs that a thread holds.
  TEAM: [512, 128, 1024]
  DEPTH: [2, 1, 4]

untuned:
  TEAM: 128 if 0 < device.max_workgroup < 512 else 512

defines:
  inner: 1
  MAY_PACK: min(align(x), align(y), align(scale), align(bias), align(total), align(residual)) >= 16
  MOST_TEAM: TEAM
  LOADS: min(DEPTH * (4 if PACK == 1 else 1), 2 ** ceil(log2(LENGTH)))
  IS_HELD: STEPS == 1

constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or STEPS * (LOADS * PACK + 4) <= device.max_loop // 8
