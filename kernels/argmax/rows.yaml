# A team to each slice of a row. A second launch joins the slices, if there are several.
name: rows
base: [../common/portable/lines.yaml, ../common/portable/split_lines.yaml]

params:
  THREADS: [128, 256]
  WAVES: [2, 8]

defines:
  MAY_PACK: align(x) >= 16
  LOADS: min(8 if PACK == 1 else 4, 2 ** ceil(log2(LENGTH)))
  # A second launch costs more than a few steps.
  MOST_SLICES: 1 if STEPS <= 4 else 128

constraints:
  - the last axis: inner == 1

workspace:
  - {name: found, type: u32, size: 2 * outer * SLICES if SLICES > 1 else 0}

launches:
  - {source: rows.kc, workgroup: [GROUP_SIZE, 1, 1], groups: [LAYER_GROUPS, SLICES, LAYERS]}
  - {source: join.kc, workgroup: [32], groups: ["min(outer, 65535) if SLICES > 1 else 0"]}
