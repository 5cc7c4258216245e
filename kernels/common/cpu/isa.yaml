# The base of every cpu variant that has loops for several instruction sets.
#
# Needs: ISA, as one of the four defines below.
# Gives: the arguments `dtype` and `isa`.

# As isa.h numbers them.
defines: {PORTABLE: 0, AVX2: 1, AVX512: 2, NEON: 3}

args:
  - {name: dtype, type: u32, value: DTYPE_ID}
  - {name: isa, type: u32, value: ISA}
