# A WGSL shader with a uniform block, and with its workgroup's size as an override.
kernel: blend
source: blend.wgsl
shapes: [{n: 100000}]
params:
  THREADS: [64, 128, 256, 512]   # the last is over WebGPU's default limit
  PER_THREAD: [1, 4]
workgroup: [THREADS]
groups: [ceil(n / (THREADS * PER_THREAD))]
args:
  - {name: n, type: u32, value: n, binding: 0}
  - {name: factors, type: f32, value: [1.5, -0.25], binding: 0}
  - {name: x, type: f32, size: n, access: in}
  - {name: y, type: f32, size: n, access: inout}
reference: {source: reference.c, entry: blend_reference}
bytes: 12 * n
