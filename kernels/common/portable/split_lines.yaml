# The base of the variants that cut lines into slices, each with a workgroup of its own.
#
# Needs: lines.yaml as an earlier base; and WAVES, the workgroups to aim for on each compute unit.
# Gives: SLICES, and the arguments `slices` and `slice_steps`.

defines:
  PARTIAL: 1
  MOST_SLICES: 16384
  WANTED_SLICES: max(WAVES * COMPUTE_UNITS // max(1, GROUPS), ceil(STEPS / MOST_STEPS))
  SLICE_STEPS: ceil(STEPS / min(MOST_SLICES, WANTED_SLICES))
  SLICES: ceil(STEPS / SLICE_STEPS)

args:
  - {type: u32, each: [SLICES, SLICE_STEPS]}

slices: SLICES
