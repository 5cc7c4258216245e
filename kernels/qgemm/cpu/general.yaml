name: plain
base: [common.yaml, sweep.yaml]
source: general.c
entry: qgemm_general

params:
  SHARE: [16, 128]

defines:
  ISA: PORTABLE
  PIECE_DEPTH: 256

workspace:
  - {name: widened_x, type: f32, size: m * k}
