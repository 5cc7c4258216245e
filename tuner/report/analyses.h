/* The frames that take more than a query. */
#pragma once

#include "tuner/report/frame.h"

/* A subject's most searched problem, and the variant that was tried most there. */
typedef struct focus {
    int64_t subject, problem, variant, target;
    const char *backend, *shape, *variant_name, *limits, *kernel, *dtype, *hash;
    const char *definition; /* of a user's kernel; else empty */
    const char *winner;     /* its config, if it is of this variant; else empty */
    bool is_built_in;
} focus;

/* Each parameter, and the percentage of the variant's variance in log time that it explains alone,
 * within the shapes on that backend. The greatest is first. */
frame analyse_influence(store *store, const focus *focus);

/* Tile, workgroup, percentage of the best speed, and whether any config failed, or is over a limit.
 */
frame analyse_tiles(store *store, const focus *focus, const frame *influence);

/* Each shape's winning variant, and the one or two sizes that vary the most. */
frame analyse_selections(store *store, int64_t subject);
