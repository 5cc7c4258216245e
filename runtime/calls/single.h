/* A call that is one kernel, launched once on its tensors' own buffers. */
#pragma once

#include "runtime/calls/tensor.h"
#include "runtime/objects.h"

enum { MOST_TENSORS = 6 };

typedef struct single_call {
    request request;
    size_t alignment;
    ktune_buffer buffers[MOST_TENSORS];
    size_t scalar_arg;
    float scalar;
} single_call;

#define REQUIRE_DESC(desc) TRY((desc) ? KTUNE_OK : fail(KTUNE_INVALID, "the descriptor is NULL"))

/* Takes the tensors in the kernel's order. Absent ones are NULL. */
#define SINGLE_INIT(call, kernel, desc, sizes, ...)                                   \
    single_init(call, kernel, (desc).dtype, (desc).alignment, sizes, COUNT_OF(sizes), \
                (const ktune_tensor *[MOST_TENSORS]){__VA_ARGS__})
void single_init(single_call *call, const char *kernel, ktune_dtype dtype, size_t alignment,
                 const int64_t *sizes, size_t size_count,
                 const ktune_tensor *const tensors[MOST_TENSORS]);

/* An f32 that is no part of the plan's identity. */
void single_set_scalar(single_call *call, size_t arg, double value);

/* The bodies of the two public calls. `describe` takes the other arguments, then the call. */
#define SINGLE_RUN(describe, ...)      \
    single_call call;                  \
    REQUIRE(queue);                    \
    TRY(describe(__VA_ARGS__, &call)); \
    return request_dispatch(queue, &call.request, call.buffers, MOST_TENSORS)
#define SINGLE_PLAN(describe, ...)           \
    single_call call;                        \
    TRY(begin_plan(device, desc, out_plan)); \
    TRY(describe(__VA_ARGS__, &call));       \
    return request_plan(device, &call.request, call.alignment, out_plan)
