# Y[m,n] = X[m,k] W[n,k]^T, row-major, with W packed; then the epilogue. An element
# of W is its code's value times its block's scale; and in q4u and q8u, plus its block's offset.
kernel: qgemm
append: ../common/epilogue/epilogue.yaml

types:
  - {DTYPE: [q4s, q4f, q8s, q8f, q2s, q2f, e4m3, e5m2, e2m1, ternary, q4u, q8u]}

# Ternary weights are packed flat and have one scale, whatever the blocks and the store say.
sizes:
  m:
  n:
  k:
  # The weights that share a scale. 0 takes the whole axis, so two zeros give W one scale.
  block_k: 128
  block_n: 1
  # Packing runs along k (0), or along n (1): W and its scales are then stored transposed.
  axis: {flag: 0}
  # Lines are padded to 32 bits, or to 8; or each code has a byte's low bits, whatever the axis.
  store: {one_of: [words, native, bytes]}
  scale_type: {one_of: [f16, f32, bf16]}
  # X's type. Rows of i8 each have an f32 scale.
  act: {one_of: [f16, f32, i8, bf16]}
  # The epilogue's first two, where stored shapes have them.
  bias: {flag: 0}
  relu: {flag: 0}
  # Y and the bias are f32 with this flag. Else they have X's type, or beside i8 are f16.
  f32_result: {flag: 0}
  # As in ktune_packed_format. Types with no offsets ignore it.
  sub_block: 0

defines:
  ACT: "'f16' if act.f16 else 'f32' if act.f32 else 'i8' if act.i8 else 'bf16'"
  ACT_BYTES: 1 if act.i8 else 4 if act.f32 else 2
  SCALE: "'f16' if scale_type.f16 else 'f32' if scale_type.f32 else 'bf16'"
  OUT_IS_F32: act.f32 or f32_result
  OUT: "'f32' if OUT_IS_F32 else 'bf16' if act.bf16 else 'f16'"
  OUT_BITS: 24 if OUT_IS_F32 else 8 if act.bf16 else 11
  OUT_ELEMENTS: m * n
  ACC: "'f32'"
  ACCx4: "'f32x4'"
  ACC_BYTES: 4
  ACC_BITS: 24

  # The codes lie in slots of SLOT_BITS, lowest first, and lines begin every PITCH slots.
  IN_BYTES: store.bytes and not DTYPE_IS_TERNARY
  SWAPPED: axis and not IN_BYTES
  SLOT_BITS: 8 if IN_BYTES else DTYPE_WIDTH
  WORD_SLOTS: 1 if DTYPE_IS_TERNARY else (32 if store.words else 8) // SLOT_BITS
  PITCH: ((n if SWAPPED else k) + WORD_SLOTS - 1) // WORD_SLOTS * WORD_SLOTS
  ALL_SLOTS: PITCH * (k if SWAPPED else n)
  # What the fast variants read: each row's codes side by side, with no bits between them.
  CANONICAL: not SWAPPED and SLOT_BITS == DTYPE_WIDTH

  # A block's sides and the grid of scales, or with sub-blocks theirs.
  SUB_BLOCKS: block_k // sub_block if DTYPE_HAS_OFFSETS and sub_block else 0
  SCALE_DEPTH: max(k, 1) if DTYPE_IS_TERNARY or not block_k else sub_block if SUB_BLOCKS else block_k
  SCALE_ROWS: max(n, 1) if DTYPE_IS_TERNARY or not block_n else block_n
  SCALES_K: (k + SCALE_DEPTH - 1) // SCALE_DEPTH
  SCALES_N: (n + SCALE_ROWS - 1) // SCALE_ROWS

  ALL_SCALES: SCALES_N * SCALES_K * (1 + DTYPE_HAS_OFFSETS)
  STORED_SCALES: ALL_SCALES // SUB_BLOCKS if SUB_BLOCKS else ALL_SCALES
  VALUE_BYTES: (ALL_SLOTS * SLOT_BITS + 7) // 8 + (ALL_SCALES if SUB_BLOCKS else 0)

  # The cuda and cpu variants have a decoder for each of these floats, and for any integer.
  HAS_OWN_DECODER: >-
    not DTYPE_EXPONENT_BITS or DTYPE_WIDTH == 8 and 4 <= DTYPE_EXPONENT_BITS <= 5
    or DTYPE_WIDTH == 4 and DTYPE_EXPONENT_BITS == 2

  # For the portable variants; see codes.kh and weights.kc.
  ACT_IS_I8: act.i8
  ACT_IS_BF16: act.bf16
  PACK: 128 // DTYPE_WIDTH
  ROW_IS_BLOCK: SCALES_K <= 1
  SPAN: PACK if ROW_IS_BLOCK else min(SCALE_DEPTH, PACK)
  BLOCK_SPANS: 1 if ROW_IS_BLOCK else SCALE_DEPTH // SPAN
  IN_PACKS: >-
    CANONICAL and k > 0 and k % PACK == 0 and align(values) >= 16 and align(x) >= 16
    and SPAN % 16 == PACK % SPAN == 0 and (ROW_IS_BLOCK or SCALE_DEPTH % SPAN == 0)

  # A scale that brings the largest code near 1, but is no subnormal f16. Where the types allow, it
  # puts the weights beyond f16's range instead, so that a variant that rounds them is found wrong.
  FAR: 1 if scale_type.f16 or not f32_result else 2 ** 24 if scale_type.f32 else 1 / 2 ** 24
  USUAL_SCALE: >-
    FAR * (1 / 512 if DTYPE_EXPONENT_BITS >= 4 else 2 / 2 ** DTYPE_WIDTH) / (8 if SUB_BLOCKS else 1)

rules:
  - ALL_SLOTS < 2 ** 32
  - not (DTYPE_HAS_OFFSETS and sub_block) or SUB_BLOCKS and sub_block in [16, 32, 64, 128, 256]
  - not SUB_BLOCKS or block_k % sub_block == k % block_k == 0 and block_n == 1 and not axis and store.words

# Every variant loops over k, and needs a few more iterations for the rest of its work.
constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or k <= device.max_loop * 7 // 8

args:
  - {type: u32, each: [m, n, k]}
  # W[row, depth] has the code in slot row * row_step + depth * depth_step.
  - {name: slot_bits, type: u32, value: SLOT_BITS}
  - {name: row_step, type: u32, value: 1 if SWAPPED else PITCH}
  - {name: depth_step, type: u32, value: PITCH if SWAPPED else 1}
  # And the scale row / block_n * scale_row_step + depth / block_k * scale_depth_step.
  - {name: block_n, type: u32, value: SCALE_ROWS}
  - {name: block_k, type: u32, value: SCALE_DEPTH}
  - {name: scale_row_step, type: u32, value: 1 if SWAPPED else SCALES_K}
  - {name: scale_depth_step, type: u32, value: SCALES_N if SWAPPED else 1}
  - {type: u32, each: [act, SUB_BLOCKS]}
  - {name: x, type: ACT, access: in, size: m * k}
  - {name: values, type: DTYPE, access: in, size: VALUE_BYTES}
  - name: scales
    type: SCALE
    access: in
    size: STORED_SCALES
    fill: {random: [-USUAL_SCALE if DTYPE_HAS_OFFSETS else USUAL_SCALE / 4, USUAL_SCALE]}
  - {name: y, type: OUT, access: out, size: OUT_ELEMENTS}
  - {name: bias, type: OUT, access: in, size: n if bias else 0}
  - name: x_scales
    type: f32
    access: in
    size: m if act.i8 else 0
    fill: {random: [1 / 512, 1 / 128]}

reference: {source: reference.c, entry: qgemm_reference, on_device: reference.yaml}
flops: 2 * m * n * k
bytes: >-
  VALUE_BYTES + STORED_SCALES * (4 if scale_type.f32 else 2)
  + m * k * ACT_BYTES + m * n * (1 + residual) * (4 if OUT_IS_F32 else 2)

stand_ins:
  - {peer: cublas, kernel: gemm, dtype: f16, shape: {m: m, n: n, k: k, trans_b: 1}}
  - {peer: cublaslt, kernel: gemm, dtype: f16, shape: {m: m, n: n, k: k, trans_b: 1}}
  - {peer: onednn, kernel: gemm, dtype: f32, shape: {m: m, n: n, k: k, trans_b: 1}}
  - {peer: openblas, if: m == 1, kernel: gemv, dtype: f32, shape: {m: n, n: k}}
  - {peer: openblas, kernel: gemm, dtype: f32, shape: {m: m, n: n, k: k, trans_b: 1}}

# Where `ktune check` runs: on tile edges, and in every layout at sizes that fill no word.
check_shapes:
  - {m: 1, n: 1, k: 1}
  - {m: 3, n: 5, k: 0, bias: 1}
  - {m: 0, n: 8, k: 128}
  - {m: [1, 3, 17], n: 67, k: 2176}
  - {m: 1, n: 264, k: 1024, bias: 1, activation: gelu, residual: 1}
  - {m: 16, n: 264, k: 1024, bias: 1, relu: 1, residual: 1}
  - {m: [1, 9, 130], n: 136, k: 640, act: i8}
  - {m: [1, 70], n: 65, k: 512, act: f32, scale_type: f32, block_k: 32}
  - {m: [2, 129], n: 260, k: 768, block_k: 0, block_n: 0, f32_result: 1, bias: 1}
  - {m: [1, 40], n: 72, k: 576, block_k: 16, block_n: 16, scale_type: bf16, activation: silu}
  - {m: 2, n: 19, k: 4396, block_k: 64, block_n: 3, act: [f16, i8], store: native}
  - {m: 33, n: 72, k: 448, block_k: 64, scale_type: [f32, bf16], f32_result: 1}
  - {m: [2, 20], n: 40, k: 4608, block_k: [48, 192], act: [f16, i8]}
  - {m: [1, 5, 70], n: 40, k: 768, act: bf16, bias: 1, residual: 1}
  - {m: [1, 19], n: 35, k: 4608, block_k: [256, 96], sub_block: 32}
  - {m: 6, n: 530, k: 96, block_k: 32}
  - {m: 5, n: 37, k: 131, block_k: 24, block_n: 5, axis: [0, 1], store: [words, native, bytes]}

# With no table, the first variant whose default config is legal runs.
variants:
  - cuda/row.yaml
  - cuda/mma_cluster.yaml
  - cuda/wgmma.yaml
  - cuda/mma.yaml
  - streamed.yaml
  - streamed_digits.yaml
  - {base: cooperative.yaml, defines: {FRAGMENT_BF16: 0}}
  - {name: cooperative_bf16, base: cooperative.yaml, requires: [bf16_matrices], defines: {FRAGMENT_BF16: 1}}
  - streamed_batch.yaml
  - blocked.yaml
  - general.yaml
  - name: amx_integers
    base: cpu/dots.yaml
    requires: [avx512, amx]
    when: not DTYPE_EXPONENT_BITS and not DTYPE_HAS_OFFSETS
    defines: {ISA: AVX512, AMX: 1, IN_INTEGERS: 1}
  - name: amx
    base: cpu/dots.yaml
    requires: [avx512, amx]
    defines: {ISA: AVX512, AMX: 1, IN_INTEGERS: 0}
  - name: dots_vnni
    base: cpu/dots.yaml
    requires: [avx512, vnni]
    when: not DTYPE_EXPONENT_BITS and not DTYPE_HAS_OFFSETS
    defines: {ISA: AVX512, AMX: 0, IN_INTEGERS: 1}
    constraints:
      - at least 9 rows: m >= 9
  - name: digits_vnni
    base: cpu/digits.yaml
    requires: [avx512, vnni]
    defines: {ISA: AVX512, VECTOR_BYTES: 64}
  - name: digits_avx2
    base: cpu/digits.yaml
    requires: [avx2]
    defines: {ISA: AVX2, VECTOR_BYTES: 32}
  - name: dots_bf16
    base: cpu/dots.yaml
    requires: [avx512, bf16_dot]
    defines: {ISA: AVX512, AMX: 0, IN_INTEGERS: 0}
    constraints:
      - at least 9 rows of i8 or bf16: m >= 9 and (act.i8 or act.bf16)
  - {name: floats_avx512, base: cpu/floats.yaml, requires: [avx512], defines: {ISA: AVX512}}
  - {name: floats_avx2, base: cpu/floats.yaml, requires: [avx2], defines: {ISA: AVX2}}
  - name: decoded_avx512
    base: cpu/decoded.yaml
    requires: [avx512]
    defines: {ISA: AVX512, TILE_M: 12, TILE_N: 32}
  # Two products of bf16 for each f16 gain a little on AMD's cores, and lose on Intel's.
  - name: split_bf16
    base: cpu/dots.yaml
    requires: [avx512, bf16_dot]
    defines: {ISA: AVX512, AMX: 0, IN_INTEGERS: 0}
    constraints:
      - activations in f16: act.f16
  - name: dots_avx2
    base: cpu/dots.yaml
    requires: [avx2]
    when: not DTYPE_EXPONENT_BITS and not DTYPE_HAS_OFFSETS
    defines: {ISA: AVX2, AMX: 0, IN_INTEGERS: 1}
  - name: decoded_avx2
    base: cpu/decoded.yaml
    requires: [avx2]
    defines: {ISA: AVX2, TILE_M: 6, TILE_N: 16}
  - name: decoded_neon
    base: cpu/decoded.yaml
    requires: [neon]
    defines: {ISA: NEON, TILE_M: 8, TILE_N: 12}
  - cpu/general.yaml
