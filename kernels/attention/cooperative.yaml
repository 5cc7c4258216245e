# Halves on the matrix units, through the dialect's fragments. A device that has none gets only small
# problems, and never by default.
name: cooperative
base: jobs.yaml

params:
  TEAMS: [4, 2, 8]
  KEYS: [32, 64]
  FILL: [2, 1]

by_default: HAS_UNITS and SHARERS > 8

defines:
  HAS_UNITS: device.matrix_m > 0
  FRAGMENT_BF16: DTYPE == 'bf16'
  MATRIX_M: device.matrix_m or 8
  MATRIX_N: device.matrix_n or 8
  MATRIX_K: device.matrix_k or 8
  SUBGROUP: device.subgroup_size if HAS_UNITS else 32
  THREADS: TEAMS * SUBGROUP
  ROWS: TEAMS * MATRIX_M
  # Heads are padded to whole matrices. Pitches are in vectors of eight halves or four sums, and odd.
  STEPS_K: ceil(d / MATRIX_K)
  STEPS_V: ceil(dv / MATRIX_N)
  PITCH_K: STEPS_K * MATRIX_K // 8 + 1
  PITCH_V: STEPS_V * MATRIX_N // 8 + 1
  PITCH_S: max(KEYS, MATRIX_N) // 4 + 1
  PITCH_P: KEYS // 8 + 1

constraints:
  - heads and rows of whole, aligned packs: IS_ALIGNED and STRIDES % 8 == 0
  - heads that fit its registers: max(d, dv) <= 128
  - matrix units, for so large a problem: HAS_UNITS or max(d, dv) <= 32 and kv <= 256 and KEYS == 32
  - a tile of whole matrices of this device: KEYS % MATRIX_N == KEYS % MATRIX_K == MATRIX_N % 8 == MATRIX_K % 8 == 0
  - rows that divide among a subgroup: SUBGROUP % MATRIX_M == KEYS * MATRIX_M % (8 * SUBGROUP) == 0
  - enough rows to half fill its tile: TEAMS <= 4 or ROWS < 2 * SHARERS

launches:
  - source: cooperative.kc
    workgroup: [THREADS]
    groups: ["min(JOBS, 65535)", SLICES, ceil(JOBS / 65535)]
    shared:
      - {name: tiles, type: u32x4, size: "max(ROWS * PITCH_K, KEYS * (PITCH_K + PITCH_V))"}
      - {name: strips, type: u32x4, size: ROWS * PITCH_S}
      - {name: weights, type: u32x4, size: ROWS * PITCH_P}
      - {name: tops, type: f32, size: THREADS}
  - join.yaml
