# Rotary position embedding of x[batch, heads, tokens, d]. The pair i of a head is turned by the
# angle whose cosine and sine are at [position, i] in two tables. y may be x.
kernel: rope

types:
  - {DTYPE: [f32, f16, bf16], ACC: f32}

sizes:
  tokens:
  heads:
  d:
  batch: 1
  # The elements at the start of a head that turn, and the heads that do. The rest are copied.
  turned: d
  turned_heads: heads
  # Pairs are neighbours, and not half of `turned` apart.
  interleaved: {flag: 0}
  # The tables' rows. A token whose position is not among them is left out.
  table_rows: tokens
  # y is a cache of `capacity` tokens, and each item's tokens go there from its `starts` on.
  appends: {flag: 0}
  capacity: tokens
  # Strides, in elements. By default a token's heads lie together.
  x_batch: tokens * heads * d
  x_head: d
  x_token: heads * d
  y_batch: capacity * heads * d
  y_head: d
  y_token: heads * d

defines:
  COUNT: batch * heads * tokens * d
  Y_EXTENT: >-
    COUNT and capacity and (batch - 1) * y_batch + (heads - 1) * y_head + (capacity - 1) * y_token + d

rules:
  - d % 2 == turned % 2 == 0
  - turned <= d and turned_heads <= heads
  - appends or capacity == tokens
  - not COUNT or disjoint(batch, y_batch, heads, y_head, capacity, y_token, d, 1)

args:
  - type: u32
    each: [tokens, heads, d, batch, turned, turned_heads, interleaved, table_rows, capacity, x_batch,
           x_head, x_token, y_batch, y_head, y_token]
  - name: x
    type: DTYPE
    access: in
    size: COUNT and (batch - 1) * x_batch + (heads - 1) * x_head + (tokens - 1) * x_token + d
  - {name: y, type: DTYPE, access: out, size: Y_EXTENT}
  - name: positions
    type: i32
    access: in
    size: batch * tokens
    fill: {random: [0, "max(table_rows, 1)"]}
  - {name: cosines, type: f32, access: in, size: table_rows * turned // 2}
  - {name: sines, type: f32, access: in, size: table_rows * turned // 2}
  - name: starts
    type: i32
    access: in
    size: batch * appends
    fill: {random: [0, "max(capacity - tokens, 0) + 1"]}

reference: {source: reference.c, entry: rope_reference}
flops: 3 * COUNT
bytes: 2 * COUNT * DTYPE_BYTES + 4 * batch * tokens * turned

check_shapes:
  - {tokens: [0, 1], heads: 1, d: 2}
  - {tokens: 37, heads: 9, d: [64, 42], interleaved: [0, 1]}
  - {tokens: 5, heads: 6, d: 96, batch: 3, turned: 24, turned_heads: 3, table_rows: 50, x_token: 1024}
  - {tokens: 7, heads: 4, d: 48, batch: 2, appends: 1, capacity: [40, 5], turned: 38}

variants:
  - pairs.yaml
  - per_isa: cpu/loops.yaml
