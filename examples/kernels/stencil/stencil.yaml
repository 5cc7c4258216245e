# A CUDA template with __constant__ data and dynamic shared memory.
kernel: stencil
source: stencil.cu
entry: "stencil<float, TILE_X, TILE_Y, TILE_Z, DEPTH>"
shapes: [{nx: 380, ny: 250, nz: 250}]
params:
  TILE_X: [32, 64, 128]
  TILE_Y: [2, 4, 8]
  TILE_Z: [1, 2, 4]
  DEPTH: [2, 4, 8]
default: {TILE_X: 32, TILE_Y: 4, TILE_Z: 2, DEPTH: 2}
constraints:
  - 128 <= TILE_X * TILE_Y * TILE_Z <= 1024
workgroup: [TILE_X, TILE_Y, TILE_Z]
groups: [ceil((nx - 2) / TILE_X), ceil((ny - 2) / TILE_Y), ceil((nz - 2) / (TILE_Z * DEPTH))]
dynamic_shared: 4 * (TILE_X + 2) * (TILE_Y + 2) * (TILE_Z * DEPTH + 2)   # in bytes
args:
  - {name: nx, type: i32, value: nx}
  - {name: ny, type: i32, value: ny}
  - {name: nz, type: i32, value: nz}
  - {name: in, type: f32, size: nx * ny * nz, access: in}
  # The reference leaves the halo untouched, so every config has to.
  - {name: out, type: f32, size: nx * ny * nz, access: out}
  # Copied to the symbol of this name. Only the reference gets it as an argument.
  - {name: coefficients, type: f32, size: 7, access: in, constant: true}
reference: {source: reference.c, entry: stencil_reference}
flops: 13 * (nx - 2) * (ny - 2) * (nz - 2)
