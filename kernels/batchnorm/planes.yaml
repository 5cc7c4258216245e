# Training, with a workgroup to a slice of a channel. Shorter planes would be read in scraps.
name: planes
base: columns.yaml

defines:
  WIDTH: max(PLANE, 1)
  LANES: THREADS
  PACK: 4 if X_IN_VEC4S and PLANE % 4 == 0 else 1

constraints:
  - planes of at least 32 elements: PLANE >= 32
