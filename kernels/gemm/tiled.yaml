# Square tiles in shared memory.
name: tiled
when: DTYPE == 'f32'
source: tiled.kc

params:
  TILE: [16, 8, 32]
  THREADS_M: [8, 2, 4, 16, 32]
  THREADS_N: [16, 8, 32]

defines:
  PITCH: TILE + 1

constraints:
  - THREADS_M <= TILE and THREADS_N <= TILE
  - THREADS_M * THREADS_N >= 32
  # The elements that a thread sums.
  - TILE * TILE // (THREADS_M * THREADS_N) <= 16

workgroup: [THREADS_N, THREADS_M, 1]
groups: [ceil(n / TILE), ceil(m / TILE), batch]
shared:
  - {name: tile_a, type: f32, size: TILE * PITCH}
  - {name: tile_b, type: f32, size: TILE * PITCH}
