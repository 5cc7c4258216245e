# Rounds each row of X[m,k] to i8, with the scale max|x| / 127: the activations that qgemm takes as
# act=i8.
kernel: quantize_rows

types:
  - {DTYPE: [f16, f32, bf16]}

sizes: [m, k]

args:
  - {type: u32, each: [m, k]}
  - {name: x, type: DTYPE, access: in, size: m * k}
  - {name: codes, type: i8, access: out, size: m * k}
  - {name: scales, type: f32, access: out, size: m}

reference: {source: reference.c, entry: quantize_rows_reference}

check_shapes:
  - {m: [0, 1], k: 1}
  - {m: 3, k: [0, 15, 16, 17]}
  - {m: [1, 67], k: [2560, 4099]}
  - {m: 2, k: 16400}

# With no table, the first variant whose default config is legal runs.
variants:
  - general.yaml
  - per_isa: cpu/rows.yaml
