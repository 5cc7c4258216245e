# cuDNN, as a candidate and as a peer of `ktune bench`.
name: cudnn
library: cudnn
entry: batchnorm_by_library
when: DTYPE in ['f32', 'f64', 'f16']

constraints:
  - 0 < COUNT < 2 ** 31
  # Its running variance is the unbiased one.
  - not running

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
