/* AVX-512 with VPOPCNTDQ. A tile keeps its counts in 16 of the 32 registers. */
#if defined(__x86_64__)
#include <immintrin.h>
#include <stdint.h>

#define SWEEP bit_sweep_avx512
#define TARGET __attribute__((target("avx512f,avx512vpopcntdq")))
#define TILE_ROWS 4

typedef uint64_t words __attribute__((vector_size(64)));

#define count_ones(value) ((words)_mm512_popcnt_epi64((__m512i)(value)))
#define sum_words(value) ((uint64_t)_mm512_reduce_add_epi64((__m512i)(value)))

#include "kernels/bitgemm/cpu/tiles.h"
#endif
