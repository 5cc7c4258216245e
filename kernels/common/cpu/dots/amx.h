/* AMX's instructions, for tiles.h. A tile is named by its number, as a literal. GCC's own
 * intrinsics don't tell it that these read memory, so it may drop the stores before them. */
#pragma once

#define AMX(text, ...) __asm__ volatile(text : : __VA_ARGS__ : "memory")

#define LOAD_TILE_CONFIG(from) AMX("ldtilecfg (%0)", "r"(from))
#define STORE_TILE_CONFIG(to) AMX("sttilecfg (%0)", "r"(to))
#define ZERO_TILE(tile) AMX("tilezero %%tmm" #tile, )
#define LOAD_TILE(tile, from, step) \
    AMX("tileloadd (%0,%1,1), %%tmm" #tile, "r"(from), "r"((size_t)(step)))
/* For what is read once, and should leave L1 alone. */
#define STREAM_TILE(tile, from, step) \
    AMX("tileloaddt1 (%0,%1,1), %%tmm" #tile, "r"(from), "r"((size_t)(step)))
#define STORE_TILE(tile, to, step) \
    AMX("tilestored %%tmm" #tile ", (%0,%1,1)", "r"(to), "r"((size_t)(step)))
#define ADD_BF16_PRODUCT(sums, rows, panel) \
    AMX("tdpbf16ps %%tmm" #panel ", %%tmm" #rows ", %%tmm" #sums, )
#define ADD_I8_PRODUCT(sums, rows, panel) \
    AMX("tdpbssd %%tmm" #panel ", %%tmm" #rows ", %%tmm" #sums, )
