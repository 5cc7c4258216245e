kernel: fill
source: fill.kc
helpers: random.kc
sizes: [words, first, type, size, kind, seed, places, mask, phase]
workgroup: [128]
groups: [ceil(words / 2048)]
args:
  - {name: words, type: u32, value: words}
  - {name: first, type: u32, value: first}
  - {name: type, type: u32, value: type}
  - {name: size, type: u32, value: size}
  - {name: kind, type: u32, value: kind}
  - {name: seed, type: u32, value: seed}
  - {name: places, type: u32, value: places}
  - {name: mask, type: u32, value: mask}
  - {name: phase, type: u32, value: phase}
  - {name: data, type: u32, size: words, access: out}
variants:
  - {name: portable}
  - {name: host, language: host, entry: fill_on_host}
