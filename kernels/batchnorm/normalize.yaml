# What the variants that use normalize.kc and input.kc share. Each defines TRAINING, and
# STATISTICS_ALIGNMENT for the means and variances that it normalizes by.

defines:
  X_IN_VEC4S: PACKED or align(x) >= 16
  IN_VEC4S: X_IN_VEC4S and align(y) >= 16
  # The most channels that a run of four elements meets, and whether they can be loaded at once.
  CHANNELS_MET: 1 if PLANE % 4 == 0 else 2 if PLANE > 1 else 4
  CHANNELS_IN_VEC4S: >-
    PLANE == 1 and c % 4 == 0 and min(align(scale), align(bias), STATISTICS_ALIGNMENT) >= 16
  SCALE_IS_F16: scale_type.f16
  FLAT: not PACKED or slot_w == 1 and slot_h == w and slot_c == PLANE and slot_n == c * PLANE
  ONE_BLOCK: not PACKED or LAST_SCALE == 0
  VEC4S_SHARE_SCALES: ONE_BLOCK or w % 4 == 0 and block_w % 4 == 0
