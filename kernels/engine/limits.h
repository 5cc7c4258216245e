/* What a variant demands of a device. This is the one statement of those rules: candidate.c
 * evaluates them, and tuner/generate/legality.c writes them as C. */
#pragma once

#include "kernels/engine/kernel.h"

typedef enum device_rule {
    RULE_WORKGROUP,
    RULE_SHARED_MEMORY,
    RULE_GROUPS,
    RULE_BUFFERS,
    DEVICE_RULES
} device_rule;

typedef enum demand_kind {
    DEMAND_SUM,     /* of the terms is within the limit */
    DEMAND_PRODUCT, /* of their counts is, and none of those is 0 */
    DEMAND_SCALAR   /* `arg`'s type holds its value */
} demand_kind;

/* `count` things of `size` each. An aligned term begins on a multiple of its size. */
typedef struct term {
    const expr *count;
    uint32_t size;
    bool is_aligned;
} term;

typedef struct demand {
    demand_kind kind;
    limit limit;
    const arg_spec *arg; /* that it is about, if any; a buffer's true type may be the narrower */
    uint64_t most_count; /* of a buffer's elements, or 0 for any number */
    size_t term_count;
    term terms[2 + MAX_SHARED_ARRAYS + MAX_ARGS];
} demand;

/* Its failure ends the visit. */
typedef ktune_status demand_visitor(void *state, const demand *demand);
ktune_status visit_demands(const variant *variant, device_rule rule, demand_visitor *visit,
                           void *state);

void demand_shared_memory(const variant *variant, const launch_spec *launch, demand *out_demand);
