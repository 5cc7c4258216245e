/* The programs that dispatch may want for a kernel. */
#pragma once

#include "runtime/selection.h"

/* Shows `load` the candidate that is selected at each tuned shape, and in those of the ranges that
 * are the kernel's, which it marks in `fits`; or with no such range, at many shapes round the tuned
 * ones. It also sees the kernel's last resort, with every setting of its flags. */
void reach_programs(const question *question, const char *const *ranges, size_t range_count,
                    bool *fits);
