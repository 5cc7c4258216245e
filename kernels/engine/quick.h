/* The operators of the built-in kernels' compiled expressions. There are megabytes of those, so
 * these replace some of operators.h's with a few instructions. A fault ends the function. They do
 * not watch for numbers past 2^53, so a built-in manifest must not need such a one's last digits.
 */
#pragma once

#include "kernels/engine/expr.h"
#include "kernels/engine/operators.h"

/* Unoptimised, they are no quicker than the trees, and take long to compile. */
#ifdef __OPTIMIZE__
#define IF_OPTIMISED(function) function
#else
#define IF_OPTIMISED(function) NULL
#endif

#define KT_NEED(condition) \
    if (!(condition))      \
    return *fault = 1, 0

#define kt_sqrt(a, fault) __builtin_sqrt(a)
#define kt_log2(a, fault) __builtin_log2(a)
#define kt_floor(a, fault) __builtin_floor(a)
#define kt_ceil(a, fault) __builtin_ceil(a)
#define kt_floor_divide(a, b, fault) __builtin_floor(kt_divide(a, b, fault))
#define kt_divide(a, b, fault)    \
    ({                            \
        const double kt_by = (b); \
        KT_NEED(kt_by != 0);      \
        (a) / kt_by;              \
    })
#define kt_modulo(a, b, fault)                           \
    ({                                                   \
        const double kt_a = (a), kt_b = (b);             \
        kt_a - kt_b *kt_floor_divide(kt_a, kt_b, fault); \
    })
#define kt_whole(a, least, end, fault)                                             \
    ({                                                                             \
        const double kt_a = (a);                                                   \
        KT_NEED(kt_a >= (least) && kt_a < (end) && __builtin_floor(kt_a) == kt_a); \
        kt_a;                                                                      \
    })
