base: ../../common/cpu/map.yaml
source: driver.c
entry: batchnorm_streamed

defines:
  MOVED: 2 * COUNT * OUT_BYTES
  # Of the batch: enough to give every thread several jobs, though driver.c groups small planes.
  SLICES: max(1, min(n, 4 * (THREADS - 1) // max(c * min(PLANE, 512) // 512, 1)))
  # The elements after which the channels' terms repeat, if they are spread out.
  IMAGE: c * h * w
  HAS_SHORT_RUNS: 1 < h * w < 16 or h * w == 1 and c % 16 and c < 512
  PERIOD: IMAGE * min(n, 16 * ceil(64 / IMAGE) if IMAGE < 512 else 1) if HAS_SHORT_RUNS and c else 0

args:
  - {name: period, type: u32, value: PERIOD}
  - {name: slices, type: u32, value: SLICES}

workspace:
  - {name: partial, type: f64, size: 3 * SLICES * c if training else 0}
  - {name: means, type: ACC, size: c}
  - {name: factors, type: ACC, size: c}
  - {name: spread, type: ACC, size: 3 * PERIOD}
