# Between any two types, through f64.
name: plain
base: ../../common/cpu/isa.yaml
source: plain.c
entry: cast_plainly

defines: {ISA: PORTABLE}

args:
  - {name: threads, type: u32, value: "min(COUNT // 32768, device.compute_units)"}
