/* The programs that dispatch may want for a kernel. */
#pragma once

#include "runtime/selection.h"

/* Shows `load` the candidate that is selected at each shape that was tuned or is checked, and in
 * the ranges; or with no ranges, at many shapes round those. It also sees the kernel's last resort
 * there, which serves whatever these leave out. */
ktune_status reach_programs(const question *question, const char *const *ranges,
                            size_t range_count);
