# A host C function. It is called once, so it has no workgroup and no groups.
kernel: transpose
source: transpose.c   # block.h is found from its #include, and a change to it tunes again
entry: transpose
options: [-O3, -funroll-loops]
shapes: [{rows: 601, columns: 403}]
params:
  BLOCK_ROWS: [8, 32, 128]
  BLOCK_COLUMNS: [16, 64]
args:
  - {name: rows, type: i32, value: rows}
  - {name: columns, type: i32, value: columns}
  - {name: in, type: f32, size: rows * columns, access: in}
  - {name: out, type: f32, size: rows * columns, access: out}
reference: {source: reference.c, entry: transpose_reference}
tolerance: 0
bytes: 8 * rows * columns
