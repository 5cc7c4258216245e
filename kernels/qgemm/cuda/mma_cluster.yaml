# On Hopper, a Y with few tiles is cut along k too. Taller ones are for wgmma.
name: mma_cluster
base: mma.yaml
requires: [sm90]
by_default: m <= 16

params:
  # The blocks to aim for on each compute unit.
  FILL: [1, 2]

defines:
  WANTED: FILL * device.compute_units // TILES

constraints:
  - at most 32 rows, and a depth to share among a cluster: CLUSTER > 1 and m <= 32
