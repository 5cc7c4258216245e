# Halves on Hopper's matrix units.
name: wgmma
base: jobs.yaml
when: DTYPE_BYTES == 2
requires: [sm90]

params:
  WARPGROUPS: [1, 2]
  KEYS: [64, 128]

by_default: SHARERS > 8 or batch * kv_heads * kv >= 2 ** 14
untuned:
  WARPGROUPS: 2 if SHARERS > 64 and batch * kv_heads * SHARERS >= 96 * UNITS else 1
  KEYS: 128 if kv > 64 and batch * kv_heads * ceil(SHARERS / 64) * kv >= 512 * UNITS else 64

defines:
  FILL: 1
  ROWS: 64 * WARPGROUPS
  THREADS: 128 * (WARPGROUPS + 1)
  WIDTH: KEYS
  # A head comes in panels of 64 elements.
  PANELS_K: ceil(d / 64)
  PANELS_V: ceil(dv / 64)
  WIDTH_V: 64 * PANELS_V
  STAGES: 6
  SHARED_BYTES: STAGES * (max(PANELS_K, PANELS_V) * KEYS * 128 + 16)

constraints:
  - heads and rows of whole, aligned packs: IS_ALIGNED and STRIDES % 8 == 0
  - heads that fit its registers: max(d, dv) <= 128
  - keys and values that repeat along no axis:
      kv and batch and min(k_row, k_head, k_batch, v_row, v_head, v_batch) > 0
  - over 64 rows: WARPGROUPS == 1 or SHARERS > 64

args:
  - name: k_map
    type: DTYPE
    of: keys
    tensor_map:
      dims: [d, kv, kv_heads, batch]
      strides: [k_row, k_head, k_batch]
      box: [64, KEYS, 1, 1]
      swizzle: 128
  - name: v_map
    type: DTYPE
    of: values
    tensor_map:
      dims: [dv, kv, kv_heads, batch]
      strides: [v_row, v_head, v_batch]
      box: [64, KEYS, 1, 1]
      swizzle: 128

launches:
  - source: wgmma.cu
    entry: attention
    workgroup: [THREADS]
    groups: ["min(JOBS, 65535)", SLICES, ceil(JOBS / 65535)]
    dynamic_shared: SHARED_BYTES
  - join.yaml
