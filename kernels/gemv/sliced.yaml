# What the variants that load packs share; see packs.kc and slices.kc. Each defines GROUPS, its
# workgroups for one slice of x, and STEP, the terms that they take at once.

defines:
  FULL_PACK: 16 // DTYPE_BYTES
  # Full packs need every row to begin on a multiple of 16 bytes, and to end on one.
  A_IN_PACKS: >-
    align(a) >= 16 and n % FULL_PACK == lda % FULL_PACK == 0
    and (batch <= 1 or stride_a % FULL_PACK == 0)
  # A split variant sets these two: whether it is one, and how many workgroups it aims for.
  PARTIAL: 0
  WANTED_GROUPS: 1
  STEPS: max(1, ceil(X_LENGTH / STEP))
  SLICE_STEPS: ceil(STEPS / ceil(WANTED_GROUPS / max(1, GROUPS)))
  SLICES: ceil(STEPS / SLICE_STEPS)
  COMPUTE_UNITS: device.compute_units or 32

constraints:
  - a product to cut into slices: not PARTIAL or SLICES > 1
  # A step has loops of its own, which count if they are not unrolled.
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or SLICE_STEPS <= device.max_loop // 256

args:
  - {name: slices, type: u32, value: SLICES}
  - {name: slice_length, type: u32, value: SLICE_STEPS * STEP}
