/* The units of one instruction set: that of its vectors, and AMX. */
#include "kernels/common/cpu/dots/unit.h"

#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 32 && (defined(SIMD_AVX2) || defined(SIMD_AVX512))
#include "kernels/common/cpu/dots/vectors.h"
#define ON_VECTORS &vector_unit
#else
#define ON_VECTORS NULL
#endif

#if REAL_BITS == 32 && defined(SIMD_AVX512)
#include "kernels/common/cpu/dots/amx.h"
#include "kernels/common/cpu/dots/tiles.h"
#define ON_TILES &tile_unit
#else
#define ON_TILES NULL
#endif

const dot_unit *const SIMD_NAME(dot_units)[2] = {ON_VECTORS, ON_TILES};
