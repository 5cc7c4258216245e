# Lists the indices of the positive elements. Workgroups append as they finish, so any order is right.
kernel: compact
source: compact.cl
shapes: [{n: [1000, 300000]}]

params:
  THREADS: [64, 256]
  PER_THREAD: [1, 4, 16]

workgroup: [THREADS]
groups: [ceil(n / (THREADS * PER_THREAD))]

args:
  - {name: n, type: i32, value: n}
  - {name: x, type: f32, size: n, access: in}
  - {name: count, type: i32, size: 1, access: inout, fill: 0}
  - {name: kept, type: i32, size: n, access: inout, fill: -1, check: any_order}

reference: {source: reference.c, entry: compact_reference}
