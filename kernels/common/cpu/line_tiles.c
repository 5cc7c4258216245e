#include "kernels/common/cpu/line_tiles.h"

tiles tiles_for(size_t n, tiling cut)
{
    tiles tiles = {n, cut.outer, cut.inner, .slice = cut.slice};
    size_t job_terms = cut.job_terms, terms = max_u64(min_u64(n, tiles.slice), 1);
    bool in_rows = tiles.inner == 1;
    size_t widest = !in_rows ? cut.strip : n > tiles.slice ? 1 : job_terms / terms;
    size_t lines = in_rows ? tiles.outer : tiles.inner;
    tiles.width = max_u64(min_u64(min_u64(widest, lines), MAX_TILE_LINES), 1);
    tiles.strips = divide_up(lines, tiles.width);
    tiles.slices = max_u64(divide_up(n, tiles.slice), 1);
    tiles.count = (in_rows ? 1 : tiles.outer) * tiles.strips * tiles.slices;
    tiles.job_tiles = divide_up(job_terms, tiles.width * terms);
    tiles.jobs = divide_up(tiles.count, tiles.job_tiles);
    return tiles;
}

tile tile_at(const tiles *tiles, size_t index)
{
    size_t slice = index % tiles->slices, strip = index / tiles->slices;
    size_t line = strip % tiles->strips * tiles->width, term = slice * tiles->slice;
    bool in_rows = tiles->inner == 1;
    size_t matrix = in_rows ? line : strip / tiles->strips, column = in_rows ? 0 : line;
    return (tile){.lines = min_u64(tiles->width, (in_rows ? tiles->outer : tiles->inner) - line),
                  .terms = min_u64(tiles->slice, tiles->n - term),
                  .first = (matrix * tiles->n + term) * tiles->inner + column,
                  .result = (matrix * tiles->slices + slice) * tiles->inner + column,
                  .slice = slice};
}
