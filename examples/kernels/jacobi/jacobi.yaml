# Smooths a rod's temperatures `steps` times, with its ends held. A launch takes FUSED of those steps.
kernel: jacobi
source: jacobi.cl
shapes: [{n: [1000, 200000], steps: 12}]

params:
  THREADS: [64, 256]
  FUSED: [1, 2, 4]
constraints:
  - steps % FUSED == 0

workgroup: [THREADS]
groups: [ceil(n / (THREADS - 2 * FUSED))]

args:
  - {type: i32, each: [n, steps]}
  - {name: rod, type: f32, size: n, access: inout}
workspace:
  - {name: next, type: f32, size: n}

repeat: steps // FUSED
swap: [rod, next]

reference: {source: reference.c, entry: jacobi_reference}
flops: 2 * n * steps
