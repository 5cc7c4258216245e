# For few rows or few columns, and for small products.
name: streamed
base: [../common/portable/product/partials.yaml, ../common/portable/product/split_k.yaml]

params:
  # The lines that a workgroup takes of the operand that has fewer, and of the other.
  THIN: [1, 4, 8, 12, 16, 32, 36]
  WIDE: [16, 32, 64]
  THREADS: [128, 256, 512]
  # A thread has four loads of the wide operand on their way for each turn.
  TURNS: [1, 2]

default: {THIN: 8, WIDE: 32, THREADS: 256, TURNS: 1}
untuned:
  THIN: 1 if FEW == 1 and k >= 256 else 4 if FEW <= 4 and k >= 256 else 8
  TURNS: 1 if THIN == 8 else 2

defines:
  FEW: min(m, n)
  A_IS_THIN: m <= n
  BLOCK_M: THIN if A_IS_THIN else WIDE
  BLOCK_N: WIDE if A_IS_THIN else THIN
  LAYERS: THREADS * 4 // WIDE
  # Consecutive threads follow the wide operand through memory, but in pairs at least: a pair reads
  # the same thin elements, which halves the time that shared memory takes.
  STRIP: 2 if (trans_b if A_IS_THIN else not trans_a) else WIDE // 4
  # A power of two that divides THIN. Where shared memory is scarce, two workgroups must still fit.
  PASS: min(THIN & -THIN, (32 if device.shared_memory > 2 ** 16 else 16) // ACC_BYTES)
  # In vectors. The spare ones spread stores over the banks.
  LINE_PITCH: TURNS * LAYERS + 1
  LAYER_PITCH: PASS * WIDE // 4 + STRIP % 8

constraints:
  - 16 <= LAYERS <= 64
  - a deeper product: k >= 2 * TURNS * LAYERS
  # Few thin lines leave the loads little to hide behind, and many leave them no registers.
  - TURNS == 2 or THIN >= 8
  - (THIN + 8 * TURNS) * ACC_BYTES <= min(176, 49152 // THREADS)
  # The wide operand is read once for every THIN lines, which only a small product can afford.
  - few rows or columns, or a small product:
      FEW <= 4 * THIN or FEW <= 16 * THIN and batch * m * n * k <= 2 ** 25
  - enough rows and columns to half fill its strip:
      THIN <= max(2 * FEW - 1, 8 if k < 1024 else min(8, 2 * FEW))
  # The odd sizes are there to save padding.
  - a size at which its odd strip saves padding: THIN % 3 or -FEW % THIN < -FEW % 16

launches:
  - source: streamed.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared:
      - name: scratch
        type: ACCx4
        size: max(2 * THIN * LINE_PITCH, LAYERS * LAYER_PITCH)
  - ../common/portable/product/sum_partials.yaml
