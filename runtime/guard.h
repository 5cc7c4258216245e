/* Guards as text. A table has "n%64=0 k>=3 k<=4096 m=2^k"; a person reads each as a constraint. */
#pragma once

#include "kernels/engine/kernel.h"
#include "runtime/tiers.h"

enum { MAX_GUARDS = 4 * MAX_SIZES };

/* All that one config must meet. */
typedef struct guard_list {
    kt_guard items[MAX_GUARDS];
    int count;
} guard_list;

static inline bool guards_admit(const guard_list *guards, const shape *shape)
{
    return !kt_broken_guard(guards->items, guards->count, 0, shape->sizes);
}

/* Each gets the config 0, and NULL gives none. False if the text is malformed, or names no size of
 * the kernel. */
bool guards_parse(const kernel *kernel, const char *text, guard_list *out_guards);
void guards_format(const kernel *kernel, const guard_list *guards, char text[MAX_PAIRS_TEXT]);

/* Appends one in the language of a manifest's constraints. */
void guard_append_constraint(const kernel *kernel, const kt_guard *guard,
                             char text[MAX_PAIRS_TEXT]);
