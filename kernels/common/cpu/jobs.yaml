# The base of the cpu variants that use jobs.h.
#
# Needs: WORK, about the number of elements that a call touches; and what isa.yaml needs.
# Gives: `threads`.
base: isa.yaml

params:
  # The thousands of elements for which a thread is woken.
  SHARE: [64, 16, 256]

args:
  - {name: threads, type: u32, value: "min(WORK // (SHARE * 1024), device.compute_units)"}
