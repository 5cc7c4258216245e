# The first launch of the variants for operands that TMA can't read.
source: repack.cu
pass: [m, n, k, batch, lda, ldb, stride_a, stride_b, a, b, packed_a, packed_b]
workgroup: [256]
groups: [REPACK_GROUPS]
