# y = (x - mean) / sqrt(variance + epsilon) * scale + bias, for each channel of x[n, c, h, w].
# y may be x, and the running statistics may be the given ones.
kernel: batchnorm

# Of x; of the arithmetic and of whatever has an element for each channel; and of y.
types:
  - {DTYPE: [f32, f64, f16, bf16], ACC: AT_LEAST_F32, OUT: DTYPE}
  - {DTYPE: [binary, ternary, q8f, q4f, q2f, q8s, q4s, q2s], ACC: f32, OUT: f32}

sizes:
  n:
  c:
  h:
  w:
  # Takes the mean and the variance from x; and then blends them into the running ones.
  training: {flag: 0}
  running: {flag: 0}
  # The rest are for a packed x. Each code has a slot: its own bits, or a whole byte.
  in_bytes: {flag: 0}
  scale_type: {one_of: [f32, f16, bf16]}
  # The slots from one index to the next.
  slot_n: c * h * w
  slot_c: h * w
  slot_h: w
  slot_w: 1
  # The sides of the blocks that share a scale, and the scales from one block to the next.
  block_n: max(n, 1)
  block_c: max(c, 1)
  block_h: max(h, 1)
  block_w: max(w, 1)
  step_n: ceil(c / max(block_c, 1)) * ceil(h / max(block_h, 1)) * ceil(w / max(block_w, 1))
  step_c: ceil(h / max(block_h, 1)) * ceil(w / max(block_w, 1))
  step_h: ceil(w / max(block_w, 1))
  step_w: 1

defines:
  AXES: 4
  PLANE: h * w
  COUNT: n * c * PLANE
  PACKED: DTYPE_WIDTH > 0
  SLOT_BITS: 8 if in_bytes else DTYPE_WIDTH
  LAST_SLOT: (n - 1) * slot_n + (c - 1) * slot_c + (h - 1) * slot_h + (w - 1) * slot_w
  LAST_SCALE: >-
    (n - 1) // block_n * step_n + (c - 1) // block_c * step_c
    + (h - 1) // block_h * step_h + (w - 1) // block_w * step_w
  SCALE_BYTES: 4 if scale_type.f32 else 2
  SCALE_ID: 1 if scale_type.f32 else 3 if scale_type.f16 else 4
  X_SIZE: COUNT and LAST_SLOT * SLOT_BITS // 8 + 1 if PACKED else COUNT
  READS_GIVEN: running or not training

rules:
  - training or not running
  - n * h * w > 0 or c == 0 or not running
  - min(block_n, block_c, block_h, block_w) >= 1
  - not PACKED or LAST_SLOT < 2 ** 32

args:
  - {name: epsilon, type: ACC, value: 0.001}
  - {name: momentum, type: ACC, value: 0.875}
  - type: u32
    each: [n, c, h, w, training, running, slot_n, slot_c, slot_h, slot_w, block_n, block_c, block_h,
           block_w, step_n, step_c, step_h, step_w, SLOT_BITS]
  - {name: scale_dtype, type: u32, value: SCALE_ID}
  - {name: x, type: DTYPE, access: in, size: X_SIZE}
  - {name: scale, type: ACC, access: in, size: c}
  - {name: bias, type: ACC, access: in, size: c}
  - {name: mean, type: ACC, access: in, size: c if READS_GIVEN else 0}
  - {name: variance, type: ACC, access: in, size: c if READS_GIVEN else 0, fill: {random: [0, 2]}}
  - {name: y, type: OUT, access: out, size: COUNT}
  - {name: running_mean, type: ACC, access: out, size: c if running else 0}
  - {name: running_variance, type: ACC, access: out, size: c if running else 0}
  # Bytes, since they follow the codes at any address. This fill gives 0.01 to 2 in each type.
  - name: x_scales
    type: u8
    access: in
    size: (LAST_SCALE + 1) * SCALE_BYTES if PACKED and COUNT else 0
    fill: {random: [60, 64]}

reference: {source: reference.c, entry: batchnorm_reference}
flops: (6 if training else 3) * COUNT
bytes: X_SIZE * DTYPE_BYTES + COUNT * OUT_BYTES + 4 * c * ACC_BYTES

# Where `ktune check` runs: on tile edges, with each way that four elements meet the channels, and
# with codes that are padded, swapped or in blocks.
check_shapes:
  - {n: [0, 1], c: 1, h: 1, w: 1, training: [0, 1]}
  - {n: 3, c: 5, h: 36, w: 76, block_c: 1, block_w: 8, scale_type: f16}
  - {n: 9, c: 31, h: 7, w: 7, training: [0, 1]}
  - {n: 150, c: [36, 37], h: 1, w: 1}
  - {n: 701, c: 7, h: 1, w: 2, training: 1, running: 1, in_bytes: 1}
  - {n: 5, c: 3, h: 61, w: [52, 53], training: 1, running: 1}
  - {n: 6, c: 5, h: 15, w: 10, slot_n: 2400, slot_c: 1, slot_h: 16, slot_w: 240,
     block_c: 2, block_w: 3, step_n: 12, step_c: 1, step_w: 3, scale_type: bf16}

# With no table, the first variant whose default config is legal runs.
variants:
  - inference.yaml
  - planes.yaml
  - columns.yaml
  - per_isa: cpu/streamed.yaml
  - {name: cudnn, base: library.yaml, library: cudnn, when: "DTYPE in ['f32', 'f64', 'f16']"}
  - {name: onednn, base: library.yaml, library: onednn, when: "DTYPE in ['f32', 'f16', 'bf16']"}
