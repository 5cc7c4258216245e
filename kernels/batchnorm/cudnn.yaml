# cuDNN, as a candidate and as a peer of `ktune bench`.
name: cudnn
library: cudnn
entry: batchnorm_by_library
when: DTYPE in ['f32', 'f64', 'f16']

constraints:
  - a tensor that is neither empty nor vast: 0 < COUNT < 2 ** 31
  # Its running variance is the unbiased one.
  - a call that keeps no running statistics: not running

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
