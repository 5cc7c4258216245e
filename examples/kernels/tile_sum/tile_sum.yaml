# A CUDA kernel that reads its input through a TMA tensor map.
kernel: tile_sum
source: tile_sum.cu
entry: tile_sum
requires: [sm90]
shapes: [{rows: 1001, columns: 16500}]
params:
  TILE_COLUMNS: [32, 64]
  TILE_ROWS: [16, 32]
  STAGES: [2, 4]
constraints:
  - columns % 4 == 0   # TMA needs rows to be a multiple of 16 bytes apart
workgroup: [TILE_COLUMNS]
groups: [ceil(columns / TILE_COLUMNS)]
args:
  - {name: rows, type: i32, value: rows}
  - {name: columns, type: i32, value: columns}
  - name: matrix   # the kernel gets a CUtensorMap, and the reference a pointer
    type: f32
    size: rows * columns
    access: in
    tensor_map: {dims: [columns, rows], box: [TILE_COLUMNS, TILE_ROWS]}   # innermost axis first
  - {name: sums, type: f32, size: columns, access: out}
reference: {source: reference.c, entry: tile_sum_reference}
flops: rows * columns
