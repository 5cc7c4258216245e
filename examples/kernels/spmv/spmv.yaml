# y = A x for a sparse A in CSR form. A function draws a matrix for every shape.
kernel: spmv
source: spmv.cl

shapes:
  - {rows: 1000, entries: 9000}
  - {rows: 20000, entries: [100000, 1000000]}

params:
  # The threads of a workgroup, and those that share a row.
  THREADS: [64, 128]
  PER_ROW: [1, 4, 16]

workgroup: [THREADS]
groups: [ceil(rows * PER_ROW / THREADS)]

args:
  - {type: i32, each: [rows, entries]}
  - {name: starts, type: i32, size: rows + 1, access: in, fill: inputs}
  - {name: columns, type: i32, size: entries, access: in, fill: inputs}
  - {name: values, type: f32, size: entries, access: in}
  - {name: x, type: f32, size: rows, access: in}
  - {name: y, type: f32, size: rows, access: out}

inputs: {source: host.c, entry: draw_matrix}
reference: {source: host.c, entry: multiply}
flops: 2 * entries
