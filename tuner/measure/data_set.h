/* The inputs that configs are checked on. Each kind shows faults that the others hide, and stays
 * within the ranges that the manifest gives. */
#pragma once

#include <stdint.h>

typedef enum data_kind {
    DATA_USUAL,    /* random; what trials are timed on */
    DATA_SPARSE,   /* zeros, a few random values, and the greatest and the least at the two ends */
    DATA_POSITIVE, /* these two show a wrong starting value, or a lost sign */
    DATA_NEGATIVE,
    DATA_HALVES, /* 0.5 or -0.5, whose sums are exact in any order */
    DATA_WIDE    /* one integer input takes its type's whole range */
} data_kind;

typedef struct data_set {
    data_kind kind;
    /* Each round has other values. Of wide data, it is the index of the buffer that is wide. */
    uint32_t round;
} data_set;

/* An exact sum has at most so many halves. A longer one takes its terms in several rounds. */
enum { MOST_HALVES = 1 << 20 };

/* What a message adds to say which data it speaks of. */
static inline const char *data_set_phrase(data_set data)
{
    static const char *const phrases[] = {[DATA_USUAL] = "",
                                          [DATA_SPARSE] = ", on inputs that are mostly zero",
                                          [DATA_POSITIVE] = ", on positive inputs",
                                          [DATA_NEGATIVE] = ", on negative inputs",
                                          [DATA_HALVES] = ", on inputs that are multiples of 0.5",
                                          [DATA_WIDE] = ", on integers of the type's whole range"};
    return phrases[data.kind];
}
