/* A map makes each element of a contiguous result from one element of each of its inputs. */
#pragma once

#include "backends/program.h"
#include "kernels/cpu/isa.h"
#include "kernels/elementwise/cpu/cursor.h"

enum {
    MAP_JOB = 32768, /* the elements that a thread takes at once */
    MAP_BLOCK = 1024 /* and those that go through the stack, if any must */
};

/* The arguments of kernels/cpu/common.yaml and of map.yaml, all u32. They follow the kernel's. */
enum map_arg { MAP_ISA, MAP_DTYPE, MAP_THREADS, MAP_STREAMS, MAP_AHEAD, MAP_ARG_COUNT };

typedef struct map_options {
    ktune_dtype type; /* of the result */
    uint32_t operation;
    bool streams; /* stores go past the caches */
    size_t ahead; /* how many bytes ahead contiguous inputs are prefetched */
} map_options;

/* In place, each line has just been read, and so streaming would gain nothing. */
static inline map_options map_options_of(const launch_arg *args, ktune_dtype type, bool in_place)
{
    return (map_options){
        .type = type, .streams = args[MAP_STREAMS].u32 && !in_place, .ahead = args[MAP_AHEAD].u32};
}

/* Makes `count` elements, and moves the cursors past them. */
typedef void map_function(const map_options *options, cursor *inputs, void *to, size_t count);
