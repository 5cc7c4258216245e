base: ../common/cpu/isa.yaml
source: host.c
entry: strided_copy_on_host

args:
  # A thread for every 64 KiB.
  - name: threads
    type: u32
    value: min(batch * m * n * DTYPE_BYTES // 65536, device.compute_units)
