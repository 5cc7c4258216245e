# A portable kernel, for CUDA, OpenCL and Vulkan. It adds to counts how often each byte occurs.
kernel: histogram
shapes: [{n: 200003}]
args:
  - {name: n, type: u32, value: n}
  - {name: data, type: u8, size: n, access: in}
  - {name: counts, type: u32, size: BINS, access: out, fill: 0}
reference: {source: reference.c, entry: histogram_reference}
bytes: n

# Both variants have these.
defines: {BINS: 256}
params:
  WG: [128]
  PER_THREAD: [16, 64]

variants:
  - name: atomic
    source: atomic.kc
    shared: [{name: bins, type: u32, size: BINS}]
    workgroup: [WG]
    groups: [ceil(n / (WG * PER_THREAD))]

  - name: two_pass
    args: [{name: parts, type: u32, value: ceil(n / (WG * PER_THREAD))}]
    workspace: [{name: partials, type: u32, size: BINS * ceil(n / (WG * PER_THREAD))}]
    launches:
      - source: partials.kc
        pass: [n, data, partials]
        shared: [{name: bins, type: u32, size: BINS}]
        workgroup: [WG]
        groups: [ceil(n / (WG * PER_THREAD))]
      - source: merge.kc
        pass: [parts, partials, counts]
        workgroup: [64]
        groups: [BINS // 64]
