# Copies a batch of matrices from one type and layout to another. A float is rounded once, to the
# nearest. An integer is cut towards 0 and held to its type's range, and NaN gives 0.
kernel: cast

# strided_copy keeps the type. Other calls use it for tensors that they can't take as they lie.
types:
  - {DTYPE: [f32, f64, f16, bf16, i8, u8, i16, u16, i32, u32], OUT: CONVERTED}
  - {DTYPE: [f32, f64, f16, bf16], OUT: DTYPE, kernel: strided_copy}

# The strides are in elements: from one matrix, row and column to the next.
sizes:
  batch: 1
  m: 1
  n:
  in_matrix: m * n
  in_row: n
  in_column: 1
  out_matrix: m * n
  out_row: n
  out_column: 1
  # The copy's type, in the order of ktune_dtype.
  to: {one_of: [same, f32, f64, f16, bf16, i8, u8, i16, u16, i32, u32]}

defines:
  AXES: 3
  TO: to or DTYPE_ID
  CONVERTED: >-
    'f32' if TO == 1 else 'f64' if TO == 2 else 'f16' if TO == 3 else 'bf16' if TO == 4
    else 'i8' if TO == 5 else 'u8' if TO == 6 else 'i16' if TO == 7 else 'u16' if TO == 8
    else 'i32' if TO == 9 else 'u32'
  TO_BYTES: 8 if TO == 2 else 1 if 5 <= TO <= 6 else 4 if TO == 1 or TO >= 9 else 2
  FROM_IS_SIGNED: DTYPE_BITS > 0 or DTYPE_ID % 2 == 1
  TO_IS_SIGNED: TO <= 4 or TO % 2 == 1
  COUNT: batch * m * n

rules:
  - OUT == CONVERTED
  - disjoint(batch, out_matrix, m, out_row, n, out_column)

args:
  - {type: u32, each: [batch, m, n, in_matrix, in_row, in_column, out_matrix, out_row, out_column, TO]}
  - name: source
    type: DTYPE
    access: in
    size: COUNT and (batch - 1) * in_matrix + (m - 1) * in_row + (n - 1) * in_column + 1
    fill: {random: [-128 if FROM_IS_SIGNED else 0, 128]}
  - name: copy
    type: OUT
    access: out
    size: COUNT and (batch - 1) * out_matrix + (m - 1) * out_row + (n - 1) * out_column + 1

reference: {source: reference.c, entry: cast_reference}
bytes: COUNT * (DTYPE_BYTES + TO_BYTES)

check_shapes:
  - {n: [0, 1, 9001]}
  - {m: 67, n: 132, in_row: 136}
  - {batch: 3, m: 33, n: 35, in_row: 2, in_column: 67, in_matrix: 0}
  - {m: 45, n: [2, 3], in_row: 1, in_column: 47}
  - {batch: 2, m: 67, n: 35, in_row: 1, in_column: 69, in_matrix: 2500}

variants:
  - turned.yaml
  - fours.yaml
  - name: general
    source: general.kc
    defines: {ROWS: "max(1, min(8, device.max_workgroup // 32))"}
    workgroup: [32, ROWS, 1]
    groups: ["min(ceil(n / 32), 65535)", "min(ceil(m / ROWS), 65535)", "min(batch, 65535)"]
  - per_isa: cpu/loops.yaml
  - onednn.yaml
