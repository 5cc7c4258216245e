/* Any processor, a word at a time. */
#include <stdint.h>

#define SWEEP bit_sweep_portable
#define TARGET
#define TILE_ROWS 1

typedef uint64_t words;

#define count_ones(value) ((words)__builtin_popcountll(value))
#define sum_words(value) (value)

#include "kernels/bitgemm/cpu/tiles.h"
