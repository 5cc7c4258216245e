# Y = softmax(scale Q K^T + mask) V for each head, with Q[batch, heads, q, d], K[batch, kv_heads, kv, d]
# and V[batch, kv_heads, kv, dv]. A query that sees no key gives zeros.
kernel: attention

types:
  - {DTYPE: [f32, f16, bf16], ACC: f32}

sizes:
  heads:
  q:
  kv:
  d:
  batch: 1
  # Consecutive heads share one of these.
  kv_heads: heads
  dv: d
  # In the order of ktune_causality: the last query sees every key, or the first sees one.
  causal: {one_of: [none, end, start]}
  mask: {flag: 0}
  # Only the first lengths[item] keys count, and no others are read.
  lengths: {flag: 0}
  # Strides, in elements.
  q_batch: heads * q * d
  q_head: q * d
  q_row: d
  k_batch: kv_heads * kv * d
  k_head: kv * d
  k_row: d
  v_batch: kv_heads * kv * dv
  v_head: kv * dv
  v_row: dv
  y_batch: heads * q * dv
  y_head: q * dv
  y_row: dv
  mask_batch: 0
  mask_head: 0
  mask_row: kv

defines:
  QUERIES: batch * heads * q
  Y_EXTENT: QUERIES and (batch - 1) * y_batch + (heads - 1) * y_head + (q - 1) * y_row + dv
  # The queries that share a head of K, as the rows of one product.
  SHARERS: q * heads // kv_heads
  UNITS: device.compute_units or 32

rules:
  - 0 < kv_heads <= heads and heads % kv_heads == 0
  - 0 < min(d, dv) and max(d, dv) <= 512
  - disjoint(batch, y_batch, heads, y_head, q, y_row, dv, 1)
  - q + kv < 2 ** 31

args:
  - type: u32
    each: [heads, q, kv, d, batch, kv_heads, dv, causal, q_batch, q_head, q_row, k_batch, k_head, k_row,
           v_batch, v_head, v_row, y_batch, y_head, y_row, mask_batch, mask_head, mask_row]
  - {name: scale, type: f32, value: 1 / sqrt(d)}
  - name: queries
    type: DTYPE
    access: in
    size: QUERIES and (batch - 1) * q_batch + (heads - 1) * q_head + (q - 1) * q_row + d
  - name: keys
    type: DTYPE
    access: in
    size: batch * kv and (batch - 1) * k_batch + (kv_heads - 1) * k_head + (kv - 1) * k_row + d
  - name: values
    type: DTYPE
    access: in
    size: batch * kv and (batch - 1) * v_batch + (kv_heads - 1) * v_head + (kv - 1) * v_row + dv
  - {name: y, type: DTYPE, access: out, size: Y_EXTENT}
  - name: mask
    type: DTYPE
    access: in
    size: >-
      mask and QUERIES and kv
      and (batch - 1) * mask_batch + (heads - 1) * mask_head + (q - 1) * mask_row + kv
  - {name: lengths, type: i32, access: in, size: batch * lengths, fill: {random: [kv // 2, kv + 2]}}

reference: {source: reference.c, entry: attention_reference, on_device: reference.yaml}
flops: QUERIES * (d + dv) * (2 * kv - (min(q, kv) if causal else 0))
bytes: (QUERIES + batch * kv_heads * kv) * (d + dv) * DTYPE_BYTES

check_shapes:
  - {heads: 1, q: [0, 1], kv: [0, 1], d: 1}
  - {heads: 9, kv_heads: 3, q: 1, kv: 700, d: 64, lengths: [0, 1], causal: end}
  - {heads: 4, kv_heads: 2, q: 67, kv: [67, 150, 20], d: 32, causal: [end, start]}
  - {heads: 3, q: [33, 2], kv: 77, d: 24, dv: 8, batch: 2, mask: 1, mask_batch: 5000, lengths: 1}
  - {heads: 2, kv_heads: 1, q: 2, kv: [66, 600], d: 20, dv: [5, 27], causal: end, mask: 1}
  - {heads: 2, q: [3, 19, 26], kv: 130, d: 37, dv: 70}
  - {heads: 2, kv_heads: 1, q: 200, kv: [200, 1100], d: 80, dv: [128, 48], causal: [none, end], lengths: 1}
  - {heads: 4, kv_heads: 1, q: 40, kv: 96, d: 128, q_head: 128, q_row: 768, k_row: 256, y_head: 128, y_row: 512}

# With no table, the first variant whose default config is legal runs.
variants:
  - wgmma.yaml
  - {base: cooperative.yaml, when: DTYPE == 'f16'}
  - {base: cooperative.yaml, when: DTYPE == 'bf16', requires: [bf16_matrices]}
  - tiled.yaml
  - per_isa: cpu/loops.yaml
