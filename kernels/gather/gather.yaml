# y[b, i] = table[b, indices[i]], for rows of n elements. A negative index counts from the end, and
# one that is out of range gives zeros.
kernel: gather

types:
  - {DTYPE: [f32, f64, f16, bf16]}

sizes:
  n:
  outer: 1
  rows: outer
  batch: 1

defines:
  COUNT: batch * outer * n

rules:
  - rows < 2 ** 31 - 1

args:
  - {type: u32, each: [n, outer, rows, batch]}
  - {name: table, type: DTYPE, access: in, size: batch * rows * n}
  - {name: indices, type: i32, access: in, size: outer, fill: {random: [-rows - 1, rows + 1]}}
  - {name: y, type: DTYPE, access: out, size: COUNT}

reference: {source: reference.c, entry: gather_reference}
bytes: 2 * COUNT * DTYPE_BYTES + 4 * outer

check_shapes:
  - {n: [0, 1], outer: 3}
  - {n: [576, 33], outer: 67, rows: [9, 0]}
  - {n: [1, 8], outer: 300, rows: 41, batch: 5}

variants:
  - packs.yaml
  - name: host
    base: ../common/cpu/jobs.yaml
    source: host.c
    entry: gather_on_host
    defines: {ISA: PORTABLE, WORK: COUNT}
