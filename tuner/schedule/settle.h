/* Ends a kernel's tuning on one target: whatever a table would select from the database has then
 * passed the thorough check, also at shapes that this run did not tune. */
#pragma once

#include "tuner/schedule/session.h"

/* `problem` is any of the kernel's on that target. What the time `until` leaves unchecked waits for
 * the next run, and meanwhile serves no untuned shape. */
ktune_status settle_kernel(tuning *tuning, const problem *problem, worker_pool *pool, double until);
