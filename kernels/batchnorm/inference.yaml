# Legal for any shape but those of training.
name: inference
base: [../common/portable/map.yaml, normalize.yaml]
source: normalize.kc

defines:
  TRAINING: 0
  STATISTICS_ALIGNMENT: min(align(mean), align(variance))

constraints:
  - an inference pass: not training

pass: [epsilon, c, h, w, count, tiles, jobs, x, scale, bias, mean, variance, y, x_scales,
       slot_n, slot_c, slot_h, slot_w, block_n, block_c, block_h, block_w,
       step_n, step_c, step_h, step_w]
workgroup: [THREADS]
groups: [GROUPS]
