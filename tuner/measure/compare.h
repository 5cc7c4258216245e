/* Compares a fixture's buffers with what is expected, on the device, and explains a difference. */
#pragma once

#include "tuner/measure/fixture.h"

typedef enum fault_kind {
    FAULT_NONE,
    FAULT_VALUE,     /* of an output, which may be one that the reference leaves untouched */
    FAULT_UNWRITTEN, /* an output still holds its poison */
    FAULT_INPUT,     /* an input was changed */
    FAULT_OVERRUN,
    FAULT_JUDGED, /* the user's judge complains */
    FAULT_BIAS,   /* an output is rounded towards zero, or away from it */
    FAULT_TOTAL   /* the errors of an output add up to more than its tolerance allows */
} fault_kind;

/* The first element that is not as expected. */
typedef struct fault {
    fault_kind kind;
    const operand *operand;
    int64_t index;
    double got, expected, bound;
} fault;

/* Every bound is made `leeway` times as wide. With a fault, ktune_last_error describes it. */
ktune_status fixture_compare(fixture *fixture, uint32_t leeway, fault *out_fault);
