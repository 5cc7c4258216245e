/* What dispatch would run for a problem if this run did nothing. */
#pragma once

#include "runtime/table.h"
#include "tuner/store/records.h"

/* False if nothing can run. The table and the problems' kernels must last as long as the process.
 */
bool find_incumbent(const table *own, bool with_shipped, const problem *problem,
                    entrant *out_entrant);
