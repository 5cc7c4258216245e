/* Any processor, in 16-byte vectors that the compiler maps to what it has, or to scalars. */
#pragma once

#define SIMD_ISA PORTABLE
#define TARGET
#define VECTOR_BYTES 16
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
