# Between floats that one real holds, as a walk.
base: ../../common/cpu/isa.yaml
source: walked.c
entry: cast_walked
when: DTYPE_BITS > 0

constraints:
  - floats that are both f64, or neither: TO <= 4 and (TO == 2) == (DTYPE == 'f64')

args:
  # A thread for every 64 KiB.
  - {name: threads, type: u32, value: "min(COUNT * DTYPE_BYTES // 65536, device.compute_units)"}
