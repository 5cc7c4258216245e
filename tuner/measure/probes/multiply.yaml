kernel: multiply
sizes: [rounds, groups]
args:
  - {name: rounds, type: u32, value: rounds}
  - {name: groups, type: u32, value: groups}
  - {name: sink, type: f32, size: 1, access: out}
variants:
  - {name: portable, source: multiply.kc, workgroup: [128], groups: [groups]}
  - {name: host, source: multiply.c, entry: multiply_on_host}
