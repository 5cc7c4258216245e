# On Hopper, a cluster of up to 8 blocks to a row. Several such blocks share a compute unit, so that
# some load while others store.
name: cluster_rows
source: cluster_rows.cu
entry: softmax
requires: [sm90]

params:
  LEAST_THREADS: [256, 128, 512]
  # The registers that a thread fills with terms.
  WORDS: [32, 16]

defines:
  FULL_PACK: 16 // DTYPE_BYTES
  PACK: FULL_PACK if MAY_PACK and n % FULL_PACK == 0 else 1
  TERMS: WORDS * 4 // ACC_BYTES
  THREADS: max(LEAST_THREADS, 2 ** ceil(log2(max(1, n / (8 * TERMS)))))
  CLUSTER: ceil(n / (THREADS * TERMS))

constraints:
  - rows long enough to share among a cluster: inner == 1 and CLUSTER > 1

workgroup: [THREADS]
groups: [outer * CLUSTER]
