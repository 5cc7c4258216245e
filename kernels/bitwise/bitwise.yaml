# c = a op b for each of n bits. The rest of c's last byte is 0, and its scale is the mean of a's
# and b's.
kernel: bitwise

types:
  - {DTYPE: binary}

sizes:
  n:
  op: {one_of: [and, or, xor, nand]}

defines:
  BYTES: (n + 7) // 8

rules:
  - BYTES < 2 ** 32

args:
  - {name: op, type: u32, value: op}
  - {name: full_bytes, type: u32, value: n // 8}
  - {name: last_bits, type: u32, value: n % 8}
  - {name: a, type: DTYPE, access: in, size: BYTES}
  - {name: b, type: DTYPE, access: in, size: BYTES}
  - {name: c, type: DTYPE, access: out, size: BYTES}
  # The bytes of an f32, which need not be aligned. Those of the fill make a moderate number.
  - {name: a_scale, type: u8, access: in, size: 4, fill: {random: [60, 66]}}
  - {name: b_scale, type: u8, access: in, size: 4, fill: {random: [60, 66]}}
  - {name: c_scale, type: u8, access: out, size: 4}

reference: {source: reference.c, entry: bitwise_reference}

# Where `ktune check` runs: on the edges of bytes, vectors and workgroups.
check_shapes:
  - {n: [0, 1, 7, 8, 127, 128, 129], op: nand}
  - {n: [131072, 1000005], op: [and, or, xor, nand]}

variants:
  - general.yaml
  - {name: avx512, base: cpu/streamed.yaml, requires: [avx512], defines: {ISA: AVX512}}
  - {name: avx2, base: cpu/streamed.yaml, requires: [avx2], defines: {ISA: AVX2}}
  - {name: portable, base: cpu/streamed.yaml, defines: {ISA: PORTABLE}}
