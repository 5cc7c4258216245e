# Tiles of X and of decoded weights, multiplied in registers. Takes any layout.
name: blocked
base: ../common/portable/product/blocked.yaml

params:
  BLOCK_M: [16, 32, 64, 128]
  BLOCK_N: [64, 128]
  BLOCK_K: [16]
  ITEM_M: [4, 8]
  ITEM_N: [4, 8]
  FETCH_EARLY: [1]
  FILL: [4]

default: {BLOCK_K: 16}

defines:
  # What GEMM's manifests need.
  batch: 1
  trans_a: 0
  trans_b: 1
  SCALED_IN_VEC4S: k % 4 == SCALE_DEPTH % 4 == 0
  VECTOR_A: align(x) >= 16 and k % 4 == 0
  VECTOR_B: 0
  VECTOR_OUT: min(align(y), align(residual)) >= 16 and n % 4 == 0

constraints:
  - activations that are not i8: not act.i8

launches:
  - source: blocked.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS]
    shared:
      - name: tiles
        type: f32x4
        size: max(2 * BLOCK_K * (PITCH_A + PITCH_B), THREADS * ITEM_N if LAYERS > 1 else 0)
  - sum_partials.yaml
