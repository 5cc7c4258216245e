/* The best config that can be found at one very shape, to set beside what the table selects. Its
 * trials go to a database in memory, so none of them feeds a table. */
#pragma once

#include "runtime/table.h"
#include "tuner/schedule/session.h"

enum { ORACLE_LEAST_EVALS = 30 };

typedef struct oracle {
    const table *table;
    uint64_t evals, seed;
    store store;
    worker_pool pool;
} oracle;

/* Times every config of the table, and searches for `evals` trials more. The pool is the problem's
 * target's. */
ktune_status oracle_find(oracle *oracle, problem problem, uint64_t variants, entrant *out_entrant);
