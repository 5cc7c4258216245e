/* How the cpu variants cut x[outer, n, inner]. A tile is one slice of some neighbouring lines,
 * which are rows if inner is 1, and else columns. A job is a run of tiles. Which thread takes a job
 * does not change its result. */
#pragma once

#include "backends/program.h"
#include "backends/support/numbers.h"
#include "kernels/reduce/lines.h"

enum { MAX_TILE_LINES = 4096 };

/* The variant's own arguments, which are u32. */
enum tile_arg {
    TILE_ISA,
    TILE_DTYPE,
    TILE_THREADS,
    TILE_JOB_TERMS,
    TILE_STRIP,
    TILE_SLICE,
    TILE_ARG_COUNT
};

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

/* Takes the sizes from the kernel's arguments, but for n. */
tiles tiles_for(size_t n, const launch_arg *args, const launch_arg *own);

tile tile_at(const tiles *tiles, size_t index);

/* A job's tiles end where the next job's begin. */
static inline size_t first_tile(const tiles *tiles, size_t job)
{
    return min_u64(job * tiles->job_tiles, tiles->count);
}
