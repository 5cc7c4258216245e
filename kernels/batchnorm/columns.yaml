# Training, with a thread to each element of a row of x. Legal for any shape of training.
name: columns
base: [../common/portable/map.yaml, normalize.yaml]

params:
  THREADS: [256, 128]
  DEPTH: [2, 1]
  # The workgroups to aim for on each compute unit, while finding the moments.
  WAVES: [8, 32]

defines:
  TRAINING: 1
  STATISTICS_ALIGNMENT: 16
  # See moments.kc.
  WIDTH: 1
  LANES: 1
  PACK: 1
  LOADS: 8 if PACK == 1 else 4
  SETS: c * PLANE // WIDTH
  SET_GROUPS: ceil(SETS * LANES / THREADS)
  STEP: LOADS * LANES * PACK
  STEPS: max(ceil(n * WIDTH / STEP), 1)
  # A thread's errors grow with its steps, so those are few even where workgroups are many.
  WANTED_SLICES: ceil(WAVES * (device.compute_units or 32) / max(SET_GROUPS, 1))
  SLICE_STEPS: max(min(ceil(STEPS / WANTED_SLICES), 64), ceil(STEPS / 65535))
  SLICES: ceil(STEPS / SLICE_STEPS)
  PARTS: PLANE // WIDTH * SLICES

constraints:
  - a training pass: training
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or PARTS <= device.max_loop * 32

args:
  - {type: u32, each: [WIDTH, SETS]}
  - {name: slice_length, type: u32, value: SLICE_STEPS * STEP}
  - {name: parts, type: u32, value: PARTS}

workspace:
  - {name: partial, type: ACC, size: 4 * c * PARTS}
  - {name: batch_mean, type: ACC, size: c}
  - {name: batch_variance, type: ACC, size: c}

launches:
  - source: moments.kc
    pass: [n, c, h, w, width, sets, slice_length, x, x_scales, partial,
           slot_n, slot_c, slot_h, slot_w, block_n, block_c, block_h, block_w,
           step_n, step_c, step_h, step_w]
    workgroup: [THREADS]
    groups: ["min(SET_GROUPS, 65535)", SLICES]
  - source: statistics.kc
    pass: [momentum, c, running, parts,
           mean, variance, running_mean, running_variance, partial, batch_mean, batch_variance]
    workgroup: [64]
    groups: ["min(c, 65535)"]
  - source: normalize.kc
    pass: [epsilon, c, h, w, count, tiles, jobs, x, scale, bias, y, x_scales,
           batch_mean, batch_variance, slot_n, slot_c, slot_h, slot_w,
           block_n, block_c, block_h, block_w, step_n, step_c, step_h, step_w]
    workgroup: [THREADS]
    groups: [GROUPS]
