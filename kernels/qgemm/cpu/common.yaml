# What the cpu variants share. Each defines ISA.
base: [../../common/cpu/isa.yaml, ../../common/cpu/product/output.yaml]

defines:
  # As ktune_dtype numbers them.
  OUT_ID: 1 if OUT_IS_F32 else 4 if act.bf16 else 3
  # The vector loops can read W, as strip.h says; and those that decode to floats can.
  IN_STRIPS: >-
    CANONICAL and n > 0 and k > 0 and PITCH * DTYPE_WIDTH % 8 == 0
    and (SCALES_K == 1 or SCALE_DEPTH % 16 == 0)
  IN_STEPS: IN_STRIPS and HAS_OWN_DECODER and k % 32 == 0

args:
  - {name: scale_type, type: u32, value: scale_type}
