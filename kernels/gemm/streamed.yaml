# For few rows or few columns, and for small products.
name: streamed
base: sliced.yaml

params:
  # The lines that a workgroup takes of the operand that has fewer, and of the other.
  THIN: [1, 2, 4, 8, 12, 16, 20, 32, 36]
  WIDE: [8, 16, 32, 64, 128, 256]
  THREADS: [128, 256, 512]
  # A thread has four loads of the wide operand on their way for each turn.
  TURNS: [1, 2, 4]

default: {THIN: 8, WIDE: 64, THREADS: 256, TURNS: 2, FILL: 2}

defines:
  A_IS_THIN: m <= n
  BLOCK_M: THIN if A_IS_THIN else WIDE
  BLOCK_N: WIDE if A_IS_THIN else THIN
  LEAST_SLICE: 64
  LAYERS: THREADS * 4 // WIDE
  # Consecutive threads follow the wide operand through memory, but in pairs at least: a pair reads
  # the same thin elements, which halves the time that shared memory takes.
  STRIP: 2 if (trans_b if A_IS_THIN else not trans_a) else WIDE // 4
  PASS: min(THIN & -THIN, 8192 // (THREADS * ACC_BYTES))
  # In vectors. The spare ones spread stores over the banks.
  LINE_PITCH: TURNS * LAYERS + 1
  LAYER_PITCH: PASS * WIDE // 4 + STRIP % 8

constraints:
  - min(m, n) <= 8 * THIN
  - LAYERS >= 4
  # Registers.
  - THIN * TURNS <= 2 * WIDE
  - (THIN + 8 * TURNS + THIN * TURNS * 4 // WIDE) * ACC_BYTES * THREADS <= 56000

launches:
  - source: streamed.kc
    workgroup: [THREADS]
    groups: [BAND_BLOCKS, SLICED_BANDS, batch]
    shared:
      - name: scratch
        type: ACCx4
        size: max(2 * THIN * LINE_PITCH, LAYERS * LAYER_PITCH)
  - source: sum_partials.kc
    workgroup: [SUM_WIDTH, SUM_WAYS]
    groups: [SUM_GROUPS, batch]
    shared: [{name: shares, type: ACCx4, size: SUM_WIDTH * SUM_WAYS}]
