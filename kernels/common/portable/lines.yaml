# The base of the portable variants that work along lines, as reductions and softmax do.
#
# Needs: THREADS, the fewest that a workgroup has; LOADS, the packs that a thread takes in a step;
#        and MAY_PACK, whether the buffers are aligned.
# Gives: the grid, the shared array and the defines that lines.kc needs.

defines:
  IN_ROWS: 1
  USES_SUBGROUPS: IN_ROWS
  FULL_PACK: 16 // DTYPE_BYTES
  PACK: FULL_PACK if MAY_PACK and (n if IN_ROWS else inner) % FULL_PACK == 0 else 1
  # A matrix's packs along n, and along inner.
  LENGTH: max(1, n // PACK if IN_ROWS else n)
  BREADTH: 1 if IN_ROWS else max(1, inner // PACK)

  # A team grows with the matrix, up to these limits.
  MOST_ACROSS: 1
  MOST_TEAM: THREADS
  ACROSS: min(MOST_ACROSS, 2 ** ceil(log2(BREADTH)))
  DOWN: min(MOST_TEAM // ACROSS, 2 ** ceil(log2(ceil(LENGTH / LOADS))))
  GROUP_SIZE: max(THREADS, ACROSS * DOWN)
  GROUPS: ceil(outer * BREADTH / (GROUP_SIZE // DOWN))
  STEPS: ceil(LENGTH / (DOWN * LOADS))
  # Every API allows 65535 groups on each axis.
  LAYERS: ceil(GROUPS / 65535)
  LAYER_GROUPS: ceil(GROUPS / max(1, LAYERS))
  MEETING_SIZE: 0 if IN_ROWS else GROUP_SIZE * PACK

  # Lines are split to fill the device, and since rounding errors grow with the terms that one
  # thread adds.
  PARTIAL: 0
  MOST_STEPS: 256
  COMPUTE_UNITS: device.compute_units or 32
  NEEDS_NO_SPLIT: STEPS <= (MOST_STEPS if GROUPS >= 2 * COMPUTE_UNITS else 8)

workgroup: [GROUP_SIZE, 1, 1]
groups: [LAYER_GROUPS, 1, LAYERS]
shared:
  - {name: meeting, type: ACC, size: MEETING_SIZE}
tiles: [GROUPS]
