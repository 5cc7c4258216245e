# On Hopper, a Y with few tiles is cut along k too. Taller ones are for wgmma.
name: mma_cluster
base: mma.yaml
requires: [sm90]
by_default: m <= 16

defines:
  FILL: 1

constraints:
  - at most 32 rows, and a depth to share among a cluster: CLUSTER > 1 and m <= 32
