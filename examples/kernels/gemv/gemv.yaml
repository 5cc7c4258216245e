# An OpenCL kernel with a __local pointer argument. The device's local memory limits n.
kernel: staged_gemv
source: gemv.cl
entry: gemv
shapes: [{m: 501, n: 333}]
params:
  WG: [32, 128]
  UNROLL: [1, 4]
workgroup: [WG]
groups: [ceil(m / WG)]
args:
  - {name: m, type: i32, value: m}
  - {name: n, type: i32, value: n}
  - {name: a, type: f32, size: m * n, access: in}
  - {name: x, type: f32, size: n, access: in}
  - {name: y, type: f32, size: m, access: out}
  - {name: staged_x, type: f32, local: n}   # in elements; the reference does not get it
reference: {source: reference.c, entry: gemv_reference}
flops: 2 * m * n
