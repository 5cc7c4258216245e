/* What the loops for AVX2 and AVX-512 share. */
#pragma once

#include "kernels/common/cpu/vector.h"
#include "kernels/qgemm/cpu/loops.h"

#if defined(SIMD_AVX512)
typedef __m512i integers;
#define X86(name) _mm512_##name
#define REPEAT_16_BYTES(from) _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)(from)))
#define PICK_LANES(table, indices) _mm512_permutexvar_ps((integers)(indices), table)
#define LANE_NUMBERS ((bits){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
enum { TILE_W_ROWS = 4 };
#else
typedef __m256i integers;
#define X86(name) _mm256_##name
#define REPEAT_16_BYTES(from) _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(from)))
#define PICK_LANES(table, indices) _mm256_permutevar8x32_ps(table, (integers)(indices))
#define LANE_NUMBERS ((bits){0, 1, 2, 3, 4, 5, 6, 7})
enum { TILE_W_ROWS = 2 };
#endif

#define LOOK_UP_BYTES(table, indices) X86(shuffle_epi8)(table, (integers)(indices))

/* Row j of a tile. A tile's rows lie far apart in the strip, so that the next tile carries on each
 * one's stream. */
static INLINE size_t row_of(size_t tile, size_t j, size_t w_rows)
{
    return tile + j * (PATCH_W_ROWS / w_rows);
}

static INLINE size_t tiles_in(const strip *w, size_t w_rows)
{
    return min_u64(w->rows, PATCH_W_ROWS / w_rows);
}
