/* Small pieces of text that people type. */
#pragma once

#include "backends/support/status.h"

/* Whether a list with commas has that item. A NULL list has everything. */
bool is_listed(const char *item, const char *list);

/* Takes the first item from such a list. NULL at its end. */
const char *next_listed(const char **list);

/* 90s, 1.5m, 2h, 500ms, 1m30s, or a bare number of seconds. */
ktune_status parse_duration(const char *text, double *out_seconds);
