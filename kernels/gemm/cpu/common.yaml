# What the cpu variants share. Each defines ISA.
depends:
  - avx2_f32.c
  - avx2_f64.c
  - avx512_f32.c
  - avx512_f64.c
  - driver.c
  - driver.h
  - matrix.h
  - micro_kernels.c
  - micro_kernels.h
  - neon_f32.c
  - neon_f64.c
  - pack.c
  - pack.h
  - packed.c
  - packed.h
  - portable_f32.c
  - portable_f64.c
  - product.h
  - simd/all.h
  - simd/avx2.h
  - simd/avx512.h
  - simd/copy.h
  - simd/finish.h
  - simd/halves.h
  - simd/neon.h
  - simd/portable.h
  - simd/thin.h
  - simd/tiles.h
  - simd/vector.h
  - streamed.c
  - streamed.h
  - sweep.c
  - sweep.h
  - team.c
  - team.h

# As micro_kernels.h numbers them.
defines: {PORTABLE: 0, AVX2: 1, AVX512: 2, NEON: 3}

args:
  - {name: isa, type: u32, value: ISA}
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: out_type, type: u32, value: OUT_ID}
