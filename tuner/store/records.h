/* Gives targets, variants and problems their rows, and records trials. */
#pragma once

#include "tuner/manifest/shapes.h"
#include "tuner/measure/outcome.h"
#include "tuner/store/store.h"
#include "tuner/support/cache_state.h"

/* The backend and the variant of an imported trial. */
#define IMPORTED "imported"

/* One shape of a kernel on a target. */
typedef struct problem {
    const kernel *kernel;
    const target *target;
    shape shape;
    double weight, flops, bytes, timeout;
    cache_state cache;
    const char *text; /* of the shape */
    size_t position;  /* in the run */
    int64_t id, target_id, variant_ids[MAX_VARIANTS];
} problem;

ktune_status problem_init(problem *problem, const kernel *kernel, const target *target,
                          const listed_shape *shape);

/* Whether the config is legal there. If not, the error message says why. */
/* On a usual processor or GPU, for as long as nothing has been timed. */
double guess_duration_us(const kernel *kernel, const target *target, const shape *shape);
bool problem_allows(const problem *problem, const entrant *entrant);

/* Sets the problem's IDs. When tuning, makes its target and variants the current ones, and says on
 * standard error what has changed. A sibling, if there is one, is registered already, for the same
 * kernel and target. */
ktune_status problem_register(store *store, problem *problem, bool tuning,
                              const struct problem *sibling);
const char *definition_text(const kernel *kernel);

/* Takes from the table the kernel's winners, at any shape, that its spaces no longer hold. */
void drop_excluded_winners(store *store, const problem *problem);

typedef struct trial {
    const problem *problem;
    const target *card; /* the one that it ran on, of those like the problem's target */
    const char *host;
    const entrant *entrant;
    const outcome *outcome;
} trial;

/* In a transaction of the caller's. */
void record_trial(store *store, const trial *trial);

/* Where a config may be selected. */
typedef enum reach {
    REACH_ALL,
    REACH_GUARDED, /* where it won, and where its guard holds */
    REACH_TUNED,   /* only where it won */
    REACH_NONE,    /* its results vary */
    REACH_UNKNOWN
} reach;

extern const char *const reach_names[REACH_UNKNOWN];
reach reach_named(const char *name);

/* What the check at edge shapes found of a config, on a problem's target. */
typedef struct verdict {
    reach reach;
    const char *guard, *detail; /* the first as runtime/guard.h writes it */
} verdict;

void record_verdict(store *store, const problem *problem, const entrant *entrant,
                    const verdict *verdict);
reach find_verdict(store *store, const problem *problem, const entrant *entrant);

/* Those of the problem's kernel and target that an older checker gave, or under other constraints.
 */
void forget_old_verdicts(store *store, const problem *problem);

/* `spaces` names the state of the kernel's spaces that the final was held for. */
ktune_status record_joules(store *store, const problem *problem, const final *final,
                           const final_result *result);
void record_decision(store *store, const problem *problem, const char *spaces, uint64_t trial_count,
                     const entrant *winner, const final_result *result);

/* Makes the winner for that state of the spaces the problem's. */
void use_decision(store *store, const problem *problem, const char *spaces);

/* 0 if there is none. Its time is infinite unless it is ok. */
int64_t find_trial(store *store, const problem *problem, const entrant *entrant,
                   double *out_time_us);
double column_time(sqlite3_stmt *query, int column);

/* From a row that begins with a variant's name and a config. */
bool column_entrant(sqlite3_stmt *query, const kernel *kernel, entrant *out_entrant);
