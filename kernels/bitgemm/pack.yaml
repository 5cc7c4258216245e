# The first launch of the variants that are based on packed.yaml.
source: pack.kc
pass: [m, n, k, trans_b, a, b, a_in_runs, b_in_runs, pitch, b_line, lines, packed, ones]
workgroup: [16, 16]
groups: ["min(LINES // 16, 32768)", ceil(LINES // 16 / 32768)]
shared: [{name: counts, type: u32, size: 16 * 16}]
