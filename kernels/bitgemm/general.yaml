# A team of threads to an element of C, with no workspace. Legal for any shape, and the best for a
# few rows.
name: general
base: operands.yaml
source: general.kc

params:
  LANES: [8, 4, 16, 32]

defines:
  GROUPS: ceil(m * n / (128 // LANES))

workgroup: [128]
groups: ["min(GROUPS, 32768)", ceil(GROUPS / 32768)]
tiles: [m * n / (128 // LANES)]
