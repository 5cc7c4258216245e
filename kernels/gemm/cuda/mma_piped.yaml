# Hopper's matrix units for f64, which TMA feeds.
name: mma_piped
base: [base.yaml, maps.yaml, ../../common/cuda/sliced.yaml, ../../common/cuda/cuts.yaml]
source: mma_piped.cu
when: DTYPE == 'f64'

params:
  # The most rows in a tile.
  HEIGHT: [128, 112, 96, 80, 64]

by_default: m > 4 and n >= 96 and k >= 64 and batch * m * n * k >= 2 ** 24
untuned:
  HEIGHT: min(AT_128, AT_112, AT_96, AT_80, AT_64) % 256
  RESIDENT: 2 if m <= 32 else 1

defines:
  BLOCK_M: 16 * max(1, ceil(m / max(1, ceil(m / HEIGHT)) / 16))
  BLOCK_N: 128
  FRAGMENT_K: 8
  THREADS: 9 * 32
  SUM_REGISTERS: BLOCK_M
  OVERHEAD: 4
  # The time in half waves, which two slices allow, and in the lowest eight bits the height.
  ROW_WAVES: 2 * batch * ceil(n / 128) / device.compute_units
  AT_128: 256 * ceil(ROW_WAVES * ceil(m / 128)) * (128 + 6) + 128
  AT_112: 256 * ceil(ROW_WAVES * ceil(m / 112)) * (112 + 6) + 112
  AT_96: 256 * ceil(ROW_WAVES * ceil(m / 96)) * (96 + 6) + 96
  AT_80: 256 * ceil(ROW_WAVES * ceil(m / 80)) * (80 + 6) + 80
  AT_64: 256 * ceil(ROW_WAVES * ceil(m / 64)) * (64 + 6) + 64

constraints:
  - more rows, for so high a tile: HEIGHT == 64 or m > HEIGHT - 16

workgroup: [THREADS]
groups: [ceil(n / BLOCK_N), ceil(m / BLOCK_M), batch * CLUSTER]
dynamic_shared: SHARED_BYTES
