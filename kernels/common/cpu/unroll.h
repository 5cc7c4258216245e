/* How loops on vectors are unrolled and inlined. TARGET is the attribute of an instruction set. */
#pragma once

/* Arrays of vectors stay in registers only if every loop over them is unrolled. Given a count,
 * Clang would unroll before inlining makes the bounds constant. */
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 24")
#endif
#define NO_UNROLL _Pragma("GCC unroll 1")

/* Checks of every unrolled index would take minutes to compile. Addresses are still checked. */
#define INLINE TARGET __attribute__((always_inline, no_sanitize("undefined"))) inline
