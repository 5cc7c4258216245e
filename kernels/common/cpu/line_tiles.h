/* How the cpu variants cut x[outer, n, inner]. A tile is one slice of some neighbouring lines,
 * which are rows if inner is 1, and else columns. A job is a run of tiles. Which thread takes a job
 * does not change its result. */
#pragma once

#include "backends/program.h"
#include "backends/support/numbers.h"

enum { MAX_TILE_LINES = 4096 };

typedef struct tiling {
    size_t outer, inner;
    size_t job_terms, strip, slice; /* the most terms of a job; a tile's most columns, and terms */
} tiling;

/* From the kernel's arguments, and those of line_tiles.yaml. */
#define TILING(KERNEL, args)                                              \
    ((tiling){(args)[KERNEL##_OUTER].u32, (args)[KERNEL##_INNER].u32,     \
              (args)[KERNEL##_JOB_TERMS].u32, (args)[KERNEL##_STRIP].u32, \
              (args)[KERNEL##_SLICE].u32})

typedef struct tiles {
    size_t n, outer, inner;
    size_t width, slice; /* the lines and the terms of a full tile */
    size_t strips, slices, count, job_tiles, jobs;
} tiles;

typedef struct tile {
    size_t lines, terms;
    size_t first;  /* its place in x */
    size_t result; /* and in [outer, slices, inner] */
    size_t slice;
} tile;

tiles tiles_for(size_t n, tiling cut);

tile tile_at(const tiles *tiles, size_t index);

/* A job's tiles end where the next job's begin. */
static inline size_t first_tile(const tiles *tiles, size_t job)
{
    return min_u64(job * tiles->job_tiles, tiles->count);
}
