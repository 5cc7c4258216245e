kernel: row_sums
source: row_sums.cl
shapes:
  - {rows: [16, 1024], columns: [16, 4096]}
params:
  WG: [64, 256]
  ROWS: [1, 8, 64]
workgroup: [WG]
groups: [ceil(rows / ROWS)]
shared: 4 * WG
args:
  - {name: rows, type: i32, value: rows}
  - {name: columns, type: i32, value: columns}
  - {name: matrix, type: f32, size: rows * columns, access: in}
  - {name: sums, type: f32, size: rows, access: out}
reference: {source: reference.c, entry: reference}
