/* Reductions and softmax work along lines, which are the middle axis of x[outer, n, inner]. */
#pragma once

/* The first sizes of both kernels, and their first arguments, which are u32. */
enum line_size { LINE_N, LINE_OUTER, LINE_INNER, LINE_SIZES };
