# A few rows of X share each decoded weight.
name: streamed_batch
base: streamed.yaml

params:
  TEAMS: [4]
  LANES: [16, 32]
  ROWS: [2, 4]
  BATCH: [2, 4, 8]

default: {TEAMS: 4, LANES: 32, BATCH: 4}
untuned:
  ROWS: 2 if DTYPE_HAS_OFFSETS and 0 < device.registers <= 128 else 4

constraints:
  - enough rows to half fill its batch: BATCH <= max(4, 2 * m - 1)
  # Tiles do better with more rows, but have no integer instructions.
  - at most 32 rows, or activations in i8: m <= 32 or act.i8
