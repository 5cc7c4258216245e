base: ../../common/cpu/map.yaml
source: driver.c
entry: batchnorm_streamed

defines:
  MOVED: 2 * COUNT * OUT_BYTES
  # Of the batch: enough to give every thread several jobs, though driver.c groups small planes.
  SLICES: max(1, min(n, 4 * (THREADS - 1) // max(c * min(PLANE, 512) // 512, 1)))

args:
  - {name: slices, type: u32, value: SLICES}

workspace:
  - {name: partial, type: f64, size: 3 * SLICES * c if training else 0}
  - {name: means, type: ACC, size: c}
  - {name: factors, type: ACC, size: c}
