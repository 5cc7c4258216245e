/* How the examples deal with a failure. */
#pragma once

#include <ktune/ktune.h>
#include <stdio.h>
#include <stdlib.h>

static inline void must(ktune_status status)
{
    if (status != KTUNE_OK) {
        fprintf(stderr, "%s\n", ktune_last_error());
        exit(1);
    }
}
