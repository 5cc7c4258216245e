# C[m,n] = A[m,k] op(B)[k,n], from i8 to exact i32. It is the dense product that `ktune bench` sets
# beside bitgemm. On a GPU, only the library's variant uses the matrix units.
kernel: gemm_to_i32

types:
  - {DTYPE: i8}

sizes:
  m:
  n:
  k:
  trans_b: {flag: 0}

rules:
  # No sum overflows.
  - k < 2 ** 17

args:
  - {type: u32, each: [m, n, k, trans_b]}
  - {name: a, type: i8, access: in, size: m * k}
  - {name: b, type: i8, access: in, size: n * k}
  - {name: c, type: i32, access: out, size: m * n}

reference: {source: reference.c, entry: gemm_to_i32_reference, on_device: reference.yaml}
flops: 2 * m * n * k

check_shapes:
  - {m: 1, n: 1, k: [0, 1]}
  - {m: 0, n: 3, k: 5}
  - {m: [8, 33], n: [32, 67], k: 132, trans_b: [0, 1]}
  - {m: [3, 19], n: 131, k: [48, 1040], trans_b: 1}
  - {m: 45, n: 21, k: 1067, trans_b: [0, 1]}

variants:
  - dots.yaml
  - name: general
    source: general.kc
    constraints:
      - a shorter loop, since the driver cuts long ones off:
          not device.max_loop or k <= device.max_loop * 7 // 8
    defines: {ROWS: "max(1, min(8, device.max_workgroup // 32))"}
    workgroup: [32, ROWS]
    groups: [ceil(n / 32), "min(ceil(m / ROWS), 65535)"]
  - {name: amx, base: cpu/dots.yaml, requires: [avx512, amx], defines: {ISA: AVX512, AMX: 1}}
  - {name: dots_vnni, base: cpu/dots.yaml, requires: [avx512, vnni], defines: {ISA: AVX512, AMX: 0}}
  - {name: dots_avx2, base: cpu/dots.yaml, requires: [avx2], defines: {ISA: AVX2, AMX: 0}}
  - per_isa: cpu/loops.yaml
  - name: cublas
    library: cublas
    entry: gemm_to_i32_by_library
    constraints:
      - sizes from 1 up that fit in 32 bits: min(m, n, k) > 0 and max(m, n) < 2 ** 31
      - a transposed B, and aligned rows:
          trans_b and n % 4 == 0 and k % 4 == 0 and min(align(a), align(b), align(c)) >= 16
  - name: onednn
    library: onednn
    entry: gemm_to_i32_by_library
    constraints:
      - sizes from 1 up: min(m, n, k) > 0
