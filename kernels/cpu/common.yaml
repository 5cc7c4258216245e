# The base of every cpu variant that has loops for several instruction sets. Each defines ISA.
depends:
  - avx2.h
  - avx512.h
  - halves.h
  - isa.h
  - neon.h
  - portable.h
  - team.c
  - team.h
  - unroll.h
  - vector.h

# As isa.h numbers them.
defines: {PORTABLE: 0, AVX2: 1, AVX512: 2, NEON: 3}

args:
  - {name: isa, type: u32, value: ISA}
  - {name: dtype, type: u32, value: DTYPE_ID}
