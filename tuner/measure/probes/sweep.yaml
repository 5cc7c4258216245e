kernel: sweep
sizes: [words]
args:
  - {name: words, type: u32, value: words}
  - {name: never, type: u32, value: 1}
  - {name: data, type: u32, size: words, access: in}
  - {name: sink, type: u32, size: 1, access: out}
variants:
  - {name: portable, source: sweep.kc, workgroup: [128], groups: [ceil(words / 8192)]}
  - {name: host, source: sweep.c, entry: sweep_on_host}
