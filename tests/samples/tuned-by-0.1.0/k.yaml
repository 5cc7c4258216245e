kernel: sample
source: k.c
shapes: [{n: [64, 1000]}]
params: {STEP: [1, 2, 4]}
defines: {WIDE: n > 100 and device.compute_units > 0}
constraints: [STEP <= n]
args:
  - {name: n, type: i32, value: n}
  - {name: x, type: f32, size: n, access: in}
  - {name: y, type: f32, size: "max(n, 1)", access: out}
reference: {source: reference.c, entry: twice}
