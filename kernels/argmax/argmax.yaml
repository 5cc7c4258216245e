# The index of the greatest element along the middle axis of [outer, n, inner]. NaN is the greatest
# of all. Of equal ones it takes the first, or with `last` the last.
kernel: argmax

types:
  - {DTYPE: [f32, f16, bf16], ACC: f32}

sizes:
  n:
  outer: 1
  inner: 1
  last: {flag: 0}

rules:
  - 0 < n < 2 ** 31

args:
  - {type: u32, each: [n, outer, inner, last]}
  - {name: x, type: DTYPE, access: in, size: outer * n * inner}
  - {name: y, type: i32, access: out, size: outer * inner}

reference: {source: reference.c, entry: argmax_reference}

check_shapes:
  - {n: 1, outer: [0, 1]}
  - {n: [40, 7], outer: 131}
  - {n: [49152, 9001], outer: 2, last: [0, 1]}
  - {n: 333, outer: 3, inner: [40, 3], last: [0, 1]}

variants:
  - rows.yaml
  - name: columns
    source: columns.kc
    constraints:
      - a shorter loop, since the driver cuts long ones off: not device.max_loop or n < device.max_loop
    workgroup: [64]
    groups: ["min(ceil(outer * inner / 64), 65535)", ceil(outer * inner / 64 / 65535)]
  - per_isa: cpu/loops.yaml
