# What the cpu variants share. Each defines ISA.
base: ../../cpu/common.yaml

depends:
  - driver.c
  - driver.h
  - matrix.h
  - micro_kernels.c
  - micro_kernels.h
  - micro_kernels.simd.c
  - pack.c
  - pack.h
  - packed.c
  - packed.h
  - product.h
  - simd/copy.h
  - simd/finish.h
  - simd/thin.h
  - simd/tiles.h
  - streamed.c
  - streamed.h
  - sweep.c
  - sweep.h

args:
  - {name: out_type, type: u32, value: OUT_ID}
