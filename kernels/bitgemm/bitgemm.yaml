# C[m,n] = A[m,k] op(B)[k,n] times the two scales, as f32. A and B are packed flat, so a row may
# begin at any bit.
kernel: bitgemm

types:
  - {DTYPE: [binary, ternary]}

sizes:
  m:
  n:
  k:
  trans_b: {flag: 0}

defines:
  PLANES: DTYPE_WIDTH

rules:
  # Every sum is exact in f32.
  - k <= 2 ** 24
  # The bits of eight rows can be counted in a u32.
  - trans_b or n < 2 ** 28

constraints:
  - a shorter loop, since the driver cuts long ones off:
      not device.max_loop or k <= 2 * device.max_loop

args:
  - {type: u32, each: [m, n, k, trans_b]}
  - {name: a, type: DTYPE, access: in, size: (m * k * PLANES + 7) // 8}
  - {name: b, type: DTYPE, access: in, size: (n * k * PLANES + 7) // 8}
  - {name: c, type: f32, access: out, size: m * n}
  # The bytes of an f32, which need not be aligned. Those of the fill make a moderate number.
  - {name: a_scale, type: u8, access: in, size: 4, fill: {random: [60, 66]}}
  - {name: b_scale, type: u8, access: in, size: 4, fill: {random: [60, 66]}}

reference: {source: reference.c, entry: bitgemm_reference, on_device: reference.yaml}
flops: 2 * m * n * k

stand_ins:
  # cuBLAS is at its best with B as [n,k], and takes only rows of whole words.
  - peer: cublas
    kernel: gemm_to_i32
    dtype: i8
    shape: {m: m, n: ceil(n / 4) * 4, k: ceil(k / 4) * 4, trans_b: 1}
  - {peer: onednn, kernel: gemm_to_i32, dtype: i8, shape: {m: m, n: n, k: k, trans_b: trans_b}}
  - {peer: openblas, kernel: gemm, dtype: f32, shape: {m: m, n: n, k: k, trans_b: trans_b}}

# Where `ktune check` runs: on the edges of words, runs and tiles, in both layouts.
check_shapes:
  - {m: 1, n: 1, k: 1}
  - {m: 0, n: 3, k: 5}
  - {m: 5, n: 3, k: [0, 1, 63, 64, 65], trans_b: [0, 1]}
  - {m: 128, n: 256, k: [128, 1024], trans_b: [0, 1]}
  - {m: 129, n: 127, k: 531, trans_b: [0, 1]}
  - {m: 257, n: 258, k: 1409, trans_b: 1}
  - {m: [1, 7], n: 130, k: [4096, 4099], trans_b: [0, 1]}
  - {m: 300, n: 1, k: 1025}
  - {m: 3, n: 2, k: 40001, trans_b: [0, 1]}
  - {m: 2100, n: 1804, k: 3, trans_b: 1}

# With no table, the first variant whose default config is legal runs.
variants:
  - cuda/wgmma.yaml
  - cuda/mma.yaml
  - tiled.yaml
  - general.yaml
  - {name: avx512, base: cpu/blocked.yaml, requires: [avx512, vpopcntdq], defines: {ISA: AVX512}}
  - {name: avx2, base: cpu/blocked.yaml, requires: [avx2], defines: {ISA: AVX2}}
  - {name: portable, base: cpu/blocked.yaml, defines: {ISA: PORTABLE}}
