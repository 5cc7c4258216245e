# The blocked variant with k cut into slices, for products whose C is too small to fill the device.
name: split_k
base: blocked.yaml

params:
  SPLIT: [2, 4, 8, 16, 32, 64, 128]

default: {SPLIT: 4}

defines:
  PARTIAL: 1
  PARTIAL_SUMS: SPLIT * batch * m * n
  # A workspace begins on a multiple of 16 bytes.
  VECTOR_OUT: n % 4 == 0

constraints:
  - k >= 32 * SPLIT
  # A C that is this large fills a device without many slices.
  - SPLIT <= 4 or PARTIAL_SUMS <= 2 ** 24
  # Indices have 32 bits.
  - PARTIAL_SUMS < 2 ** 31

workspace:
  - {name: partial, type: f32, size: PARTIAL_SUMS}

launches:
  - source: blocked.kc
    workgroup: [THREADS, 1, 1]
    groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * SPLIT]
    shared:
      - {name: tile_a, type: f32x4, size: 2 * BLOCK_K * PITCH_A}
      - {name: tile_b, type: f32x4, size: 2 * BLOCK_K * PITCH_B}
  - source: sum_partials.kc
    workgroup: [16, 8, 1]
    groups:
      - min(ceil(n / 16), 65535)
      - min(ceil(m / 8), 65535)
      - batch
