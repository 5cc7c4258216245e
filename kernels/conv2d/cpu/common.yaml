# What the cpu variants share. Each defines ISA.
base: ../../common/cpu/isa.yaml

defines:
  # A thread has a room of its own in the workspace.
  ROOMS: max(device.compute_units, 1)

args:
  - {name: out_type, type: u32, value: OUT_ID}
  - {name: rooms, type: u32, value: ROOMS}
