# What the vendors' libraries share, as candidates and as the peers of `ktune bench`.
entry: batchnorm_by_library

constraints:
  - a tensor that is neither empty nor vast: 0 < COUNT < 2 ** 31
  # cuDNN's running variance is the unbiased one, and oneDNN has none.
  - a call that keeps no running statistics: not running

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
