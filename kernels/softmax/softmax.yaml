# y = exp(x) / sum(exp(x)) along the middle axis of [outer, n, inner]. y may be x itself. A line
# that is all -inf gives zeros.
kernel: softmax

# Of x and y, and of the arithmetic.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32}

sizes:
  n:
  outer: 1
  inner: 1

defines:
  MAY_PACK: align(x) >= 16 and align(y) >= 16

args:
  - {type: u32, each: [n, outer, inner]}
  - {name: x, type: DTYPE, access: in, size: outer * n * inner}
  - {name: y, type: DTYPE, access: out, size: outer * n * inner}

reference: {source: reference.c, entry: softmax_reference, on_device: reference.yaml}
flops: 5 * outer * n * inner

# Where `ktune check` runs: on the edges of teams, steps and slices, with and without vector loads.
check_shapes:
  - {n: 1}
  - {n: 0, outer: 3}
  - {n: [40, 7], outer: 131}
  - {n: [4104, 1025], outer: 5}
  - {n: [100008, 32776, 9001], outer: 2}
  - {n: 33, outer: 3, inner: [264, 131]}
  - {n: [3001, 777], outer: 2, inner: 40}
  - {n: [3001, 37], inner: 3}
  - {n: 13, outer: 1003, inner: 3}
  - {n: 13, outer: 7, inner: 37}

# With no table, the first variant whose default config is legal runs.
variants:
  - short_rows.yaml
  - cuda/cluster_rows.yaml
  - long_rows.yaml
  - streamed_rows.yaml
  - split_rows.yaml
  - short_columns.yaml
  - streamed_columns.yaml
  - split_columns.yaml
  - general.yaml
  - per_isa: cpu/loops.yaml
  - {name: cudnn, base: library.yaml, library: cudnn}
  - name: onednn
    base: library.yaml
    library: onednn
    when: DTYPE != 'f64'
