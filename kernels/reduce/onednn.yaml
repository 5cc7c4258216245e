# oneDNN, as a peer of `ktune bench`.
name: onednn
library: onednn
entry: reduce_by_library
when: DTYPE != 'f64'

constraints:
  - lines of several terms, in one type: n > 1 and outer * inner > 0 and not (wide_x or wide_y)

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: is_mean, type: u32, value: IS_MEAN}
