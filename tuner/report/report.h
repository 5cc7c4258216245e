/* What a report says, in its order. */
#pragma once

#include "tuner/report/page.h"

/* `kernels` is a list, or NULL for all. */
ktune_status report_write(store *store, const char *kernels, page *page);
