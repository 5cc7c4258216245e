/* What a timed launch finds in the device's caches. */
#pragma once

#include <string.h>

/* In a chain they are cold too, and launches on other data run just before and after it. */
typedef enum cache_state { CACHE_COLD, CACHE_WARM, CACHE_CHAIN, CACHE_STATES } cache_state;

static inline const char *cache_state_name(cache_state state)
{
    return state == CACHE_COLD ? "cold" : state == CACHE_WARM ? "warm" : "chain";
}

/* CACHE_STATES for any other word. */
static inline cache_state cache_state_named(const char *name)
{
    cache_state state = CACHE_COLD;
    while (state < CACHE_STATES && strcmp(cache_state_name(state), name) != 0)
        state++;
    return state;
}
