kernel: compare
source: compare.kc
helpers: distance.kc
sizes: [words, bounded, type, size, poison, slot, leeway, coarse]
workgroup: [128]
groups: [ceil(words / 2048)]
args:
  - {name: words, type: u32, value: words}
  - {name: bounded, type: u32, value: bounded}
  - {name: type, type: u32, value: type}
  - {name: size, type: u32, value: size}
  - {name: poison, type: u32, value: poison}
  - {name: slot, type: u32, value: slot}
  - {name: leeway, type: f32, value: leeway}
  - {name: share, type: f32, value: coarse / 1024}
  - {name: got, type: u32, size: words, access: in}
  - {name: expected, type: u32, size: words, access: in}
  - {name: bound, type: f32, size: bounded, access: in}
  - {name: found, type: u32, size: slot + 3, access: inout}
variants:
  - {name: portable}
  - {name: host, language: host, entry: compare_on_host}
