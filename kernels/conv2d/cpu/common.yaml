# What the cpu variants share. Each defines ISA.
base: [../../common/cpu/isa.yaml, ../../common/cpu/product/output.yaml]

defines:
  # A thread has a room of its own in the workspace.
  ROOMS: max(device.compute_units, 1)

args:
  - {name: threads, type: u32, value: ROOMS}
