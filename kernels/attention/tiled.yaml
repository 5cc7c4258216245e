# A few rows to a workgroup, without matrix units. Legal for any shape.
name: tiled
base: jobs.yaml

params:
  THREADS: [128, 256]
  ROWS: [4, 1, 2, 8, 16]
  # The threads that share a key.
  PARTS: [4, 2, 8]
  FILL: [4, 2, 8]

untuned:
  ROWS: min(8, 2 ** ceil(log2(max(SHARERS, 1))), 8 if d <= 256 else 4)
  PARTS: 4 if max(d, dv) <= 256 else 8

defines:
  KEYS: THREADS // PARTS
  FOURS_K: ceil(d / 4)
  TURNS_K: ceil(FOURS_K / PARTS)
  COLUMNS: max(PARTS, 2 ** ceil(log2(FOURS_V)))
  TURNS_V: COLUMNS // PARTS
  ROW_LANES: min(THREADS // ROWS, KEYS)

constraints:
  - shorter heads, for so few threads to a key: max(TURNS_K, TURNS_V) <= 16
  - enough rows to half fill its tile: ROWS <= max(4, 2 * SHARERS - 1)
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop
      or ceil(kv / KEYS / SLICES) * ((TURNS_K + TURNS_V + 8) * (ROWS + 2) + 64) <= device.max_loop * 3 // 4

launches:
  - source: tiled.kc
    workgroup: [THREADS]
    groups: ["min(JOBS, 65535)", SLICES, ceil(JOBS / 65535)]
    shared:
      - {name: staged, type: f32x4, size: "max(ROWS * FOURS_K, THREADS)"}
      - {name: products, type: f32, size: ROWS * THREADS}
      - {name: weights, type: f32, size: ROWS * KEYS}
      - {name: of_rows, type: f32, size: 2 * ROWS}
  - join.yaml
