# One row of f16, multiplied as integers: fewer instructions than streamed, for one more launch.
name: streamed_digits
base: streamed.yaml
when: DTYPE_WIDTH <= 4 and not DTYPE_EXPONENT_BITS and not DTYPE_HAS_OFFSETS
requires: [integer_dot]

defines:
  IN_DIGITS: 1

constraints:
  - a single row in f16: act.f16 and m == 1

workspace:
  - {name: digits, type: u32, size: k}
  - {name: units, type: f32, size: k // SPAN}

launches:
  - {source: cut_digits.kc, workgroup: [128], groups: [ceil(k / (4 * 128))]}
  - source: streamed.kc
    workgroup: [THREADS]
    groups: [ceil(m / BATCH) * ceil(n / (TEAMS * ROWS))]
    shared: [{name: shares, type: f32, size: TEAMS * ROWS * (LANES + 1)}]
