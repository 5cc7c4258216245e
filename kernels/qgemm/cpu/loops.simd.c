#include "kernels/qgemm/cpu/loops.h"

#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 32 && (defined(SIMD_AVX2) || defined(SIMD_AVX512))

#include "kernels/qgemm/cpu/simd/digits.h"
#include "kernels/qgemm/cpu/simd/floats.h"
#include "kernels/qgemm/cpu/simd/words.h"

const qgemm_loops SIMD_NAME(qgemm_vector_loops) = {.vector_bytes = VECTOR_BYTES,
                                                   .reorder = reorder,
                                                   .decode = decode,
                                                   .add_floats = add_floats,
                                                   .x_to_words = x_to_words,
                                                   .w_to_words = w_to_words,
                                                   .add_digits = add_digits};

#else

const qgemm_loops SIMD_NAME(qgemm_vector_loops) = {0};

#endif
