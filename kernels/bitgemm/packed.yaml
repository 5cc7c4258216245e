# What the variants that begin with pack.kc share. Each defines BLOCK_M and BLOCK_N.

defines:
  # In words. Lines are whole stages of 64 bytes.
  PITCH: 16 * ceil(k * PLANES / 512)
  B_LINE: 16 * ceil(m / 16)
  LINES: B_LINE + 16 * ceil(n / 16)
  TILES: ceil(m / BLOCK_M) * ceil(n / BLOCK_N)

constraints:
  # Packing a B that is [n,k] costs as much as a few rows of `general` do.
  - enough rows to repay packing B: n > 0 and m > (4 if trans_b else 1)

args:
  - {type: u32, each: [PITCH, B_LINE, LINES]}

workspace:
  - {name: packed, type: u32, size: LINES * PITCH}
  # With room for the columns of a last tile that lie outside C.
  - {name: ones, type: u32, size: LINES + BLOCK_N}

tiles: [n / BLOCK_N, m / BLOCK_M]
