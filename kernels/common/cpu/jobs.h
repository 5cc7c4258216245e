/* For a kernel whose work is many like items, such as rows, in f32 or in halves.
 *
 * Its .simd.c file defines a span_function, and ends with EXPORT_SPANS. Its driver passes that to
 * run_spans, with the number of items. */
#pragma once

#include "backends/program.h"
#include "backends/support/numbers.h"
#include "kernels/common/cpu/isa.h"

/* Does the items from `first` up to `end`. */
typedef void span_function(const launch_arg *args, size_t first, size_t end);
typedef span_function *span_pointer;

void run_spans(const host_call *call, size_t threads, span_function *function, size_t items);

#define RUN_SPANS(KERNEL, call, table, items)           \
    run_spans(call, (call)->args[KERNEL##_THREADS].u32, \
              *(table)[(call)->args[KERNEL##_ISA].u32][0], items)

/* Compiles `function`, which takes a type before a span's arguments, for each type. */
#if defined(REAL_BITS) && REAL_BITS == 64
#define EXPORT_SPANS(KERNEL, table, function) span_function *const SIMD_NAME(table) = NULL
#else
#define EXPORT_SPANS(KERNEL, table, function)                                     \
    static TARGET void any_type(const launch_arg *args, size_t first, size_t end) \
    {                                                                             \
        FOR_TYPE(args[KERNEL##_DTYPE].u32, function, args, first, end);           \
    }                                                                             \
    span_function *const SIMD_NAME(table) = any_type
#endif

static inline char *element_at(const launch_arg *buffer, ktune_dtype type, size_t index)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an empty buffer's NULL allows no arithmetic
    return (char *)((uintptr_t)buffer->buffer.handle + buffer->buffer.offset +
                    index * size_of(type));
}

/* NULL if the buffer is empty. */
static inline char *optional_at(const launch_arg *buffer, ktune_dtype type, size_t index)
{
    return buffer->bytes ? element_at(buffer, type, index) : NULL;
}

/* Runs `step(..., index, count)` along `length` elements. All but the last have a constant count.
 */
#define FOR_VECTORS(length, step, ...)                      \
    do {                                                    \
        size_t index_ = 0;                                  \
        for (; index_ + LANES <= (length); index_ += LANES) \
            step(__VA_ARGS__, index_, LANES);               \
        if (index_ < (length))                              \
            step(__VA_ARGS__, index_, (length)-index_);     \
    } while (0)
