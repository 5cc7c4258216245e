# Nothing but products in one type: 2 ** 20 operations for each round of each workgroup.
kernel: rate
sizes:
  rounds:
  groups:
  type: {one_of: [f16, i8, f64]}
defines:
  IS_I8: type.i8
  IS_F64: type.f64
args:
  - {name: rounds, type: u32, value: rounds}
  - {name: sink, type: f32, size: 1, access: out}
workgroup: [128]
groups: [groups]
variants:
  - {name: wgmma, source: warpgroup_rate.cu, entry: rate, requires: [sm90], constraints: [not IS_F64]}
  - {name: mma, source: warp_rate.cu, entry: rate, requires: [sm80]}
  - {name: doubles, source: double_rate.kc, requires: [f64], constraints: [IS_F64]}
