/* A map makes each element of a contiguous result from one element of each of its inputs. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/cursor.h"
#include "kernels/common/cpu/isa.h"

enum {
    MAP_JOB = 32768, /* the elements that a thread takes at once */
    MAP_BLOCK = 1024 /* and those that go through the stack, if any must */
};

typedef struct map_options {
    ktune_dtype type; /* of the result */
    uint32_t operation;
    bool streams; /* stores go past the caches */
    size_t ahead; /* how many bytes ahead contiguous inputs are prefetched */
} map_options;

/* From the arguments of map.yaml. In place, each line has just been read, and so streaming would
 * gain nothing. */
#define MAP_OPTIONS(KERNEL, args, result_type, in_place)                   \
    ((map_options){.type = (result_type),                                  \
                   .streams = (args)[KERNEL##_STREAMS].u32 && !(in_place), \
                   .ahead = (args)[KERNEL##_AHEAD].u32})

/* Makes `count` elements, and moves the cursors past them. */
typedef void map_function(const map_options *options, cursor *inputs, void *to, size_t count);
