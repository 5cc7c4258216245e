/* Picks a few configs of which, at every shape, one is nearly the fastest. */
#pragma once

#include "tuner/select/timings.h"

enum { MAX_COVER = 128 };

/* Indices in the timings' configs. Every beginning of the list is a cover too. */
typedef struct cover {
    size_t configs[MAX_COVER], count;
} cover;

/* Adds whichever config gains the most weighted speed, until there are `most` or none gains more
 * than noise would. Shapes that `skipped` marks are not looked at; it may be NULL. */
void cover_extend(const timings *timings, const bool *skipped, size_t most, cover *cover);

/* The configs that are worth timing at every shape: a cover, then a cover without those, and so on.
 */
cover cover_leaders(const timings *timings, size_t most);
