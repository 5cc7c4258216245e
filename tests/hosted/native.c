/* This processor, with a stand-in for AMX in plain C. The linker routes dot_unit_for through here.
 *
 * The stand-in follows Intel's manual: tiles have the sizes that were configured, and the program
 * stops where the hardware would fault. */
#include <math.h>
#include <stdlib.h>

#define REAL_BITS 32

#include "backends/cpu/topology.h"
#include "kernels/common/cpu/dots/panels.h"
#include "tests/hosted/machine.h"

enum { TILES = 8, MOST_ROWS = 16, MOST_WORDS = 16, ROW_BYTES_AT = 16, ROWS_AT = 48 };

typedef union word {
    float sum;
    int32_t integer_sum;
    uint16_t halves[2];
    int8_t bytes[4];
} word;

static _Thread_local uint8_t configured[LINE_BYTES];
static _Thread_local word tiles[TILES][MOST_ROWS][MOST_WORDS];

static void fault_unless(bool holds)
{
    if (!holds)
        abort();
}

static size_t rows_in(size_t tile)
{
    fault_unless(configured[0] == 1 && configured[ROWS_AT + tile] > 0);
    return configured[ROWS_AT + tile];
}

static size_t words_in(size_t tile)
{
    return configured[ROW_BYTES_AT + 2 * tile] / sizeof(word);
}

static void load_config(const void *from)
{
    memcpy(configured, from, sizeof configured);
    memset(tiles, 0, sizeof tiles);
    for (size_t i = 1; i < sizeof configured && configured[0]; i++) {
        bool is_width = i >= ROW_BYTES_AT && i < ROW_BYTES_AT + 2 * TILES && i % 2 == 0;
        bool is_height = i >= ROWS_AT && i < ROWS_AT + TILES;
        fault_unless(configured[i] <= (is_width ? LINE_BYTES : is_height ? MOST_ROWS : 0));
    }
}

static void load_tile(size_t tile, const void *from, size_t step)
{
    for (size_t row = 0; row < rows_in(tile); row++)
        memcpy(tiles[tile][row], (const char *)from + row * step, words_in(tile) * sizeof(word));
}

static void store_tile(size_t tile, void *to, size_t step)
{
    for (size_t row = 0; row < rows_in(tile); row++)
        memcpy((char *)to + row * step, tiles[tile][row], words_in(tile) * sizeof(word));
}

static float from_bf16(uint16_t code)
{
    return (word){.halves = {0, code & 0x7F80 ? code : 0}}.sum;
}

/* Instrumented, this would take minutes. It touches only the tiles. */
__attribute__((no_sanitize("address", "undefined"))) static void add_product(bool is_bf16, size_t c,
                                                                             size_t a, size_t b)
{
    fault_unless(c != a && c != b && a != b && rows_in(c) == rows_in(a) &&
                 words_in(c) == words_in(b) && words_in(a) == rows_in(b));
    for (size_t row = 0, rows = rows_in(c), depth = words_in(a), columns = words_in(c); row < rows;
         row++) {
        for (size_t p = 0; p < depth; p++) {
            word x = tiles[a][row][p], *sums = tiles[c][row];
            const word *y = tiles[b][p];
            for (size_t i = 0; i < columns && is_bf16; i++)
                sums[i].sum += from_bf16(x.halves[0]) * from_bf16(y[i].halves[0]) +
                               from_bf16(x.halves[1]) * from_bf16(y[i].halves[1]);
            for (size_t i = 0; i < columns && !is_bf16; i++)
                sums[i].integer_sum += x.bytes[0] * y[i].bytes[0] + x.bytes[1] * y[i].bytes[1] +
                                       x.bytes[2] * y[i].bytes[2] + x.bytes[3] * y[i].bytes[3];
        }
    }
}

#define LOAD_TILE_CONFIG load_config
#define STORE_TILE_CONFIG(to) memcpy(to, configured, sizeof configured)
#define ZERO_TILE(tile) memset(tiles[tile], 0, rows_in(tile) * sizeof **tiles)
#define LOAD_TILE load_tile
#define STREAM_TILE load_tile
#define STORE_TILE store_tile
#define ADD_BF16_PRODUCT(...) add_product(true, __VA_ARGS__)
#define ADD_I8_PRODUCT(...) add_product(false, __VA_ARGS__)

#include "kernels/common/cpu/dots/tiles.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
const dot_unit *__real_dot_unit_for(isa isa, bool amx), *__wrap_dot_unit_for(isa isa, bool amx);

const dot_unit *__wrap_dot_unit_for(isa isa, bool amx)
{
    return amx ? &tile_unit : __real_dot_unit_for(isa, amx);
}
// NOLINTEND(bugprone-reserved-identifier)

target hosted_machine(void)
{
    target machine = {0};
    cpu_describe(&machine);
    target_grant(&machine, FEATURE_AMX, true);
    return machine;
}
