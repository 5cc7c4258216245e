# What the cpu variants share. Each defines ISA.
base: ../../gemm/cpu/common.yaml

depends:
  - ../geometry.h
  - loops.h
  - loops.simd.c
  - problem.c
  - problem.h

defines:
  # A thread has a room of its own in the workspace.
  ROOMS: max(device.compute_units, 1)

args:
  - {name: rooms, type: u32, value: ROOMS}
