# What the variants that sweep over W share. Each gives PIECE_DEPTH.

params:
  # The thousands of products for which a thread is woken.
  SHARE: [128, 1024]

args:
  - {name: threads, type: u32, value: "min(m * n * k // (SHARE * 1000), device.compute_units)"}
  - {name: piece_depth, type: u32, value: PIECE_DEPTH}
