base: ../../common/cpu/isa.yaml
source: driver.c
entry: cast_on_host

defines:
  # Whether both types are floats that one real holds, and whether the real is f64.
  ARE_FLOATS: DTYPE_BITS > 0 and TO <= 4 and (TO == 2) == (DTYPE == 'f64')
  IN_F64: DTYPE_BYTES >= 4 and DTYPE != 'f32' and (TO == 2 or TO > 4)

args:
  - {type: u32, each: [ARE_FLOATS, IN_F64]}
  # A thread for every 64 KiB of the wider end.
  - {name: threads, type: u32, value: "min(COUNT * max(DTYPE_BYTES, TO_BYTES) // 65536, device.compute_units)"}
