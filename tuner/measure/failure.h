/* Tells a failure of the machine's from a config's own. Only the second kind is stored. */
#pragma once

#include <stdbool.h>

/* By the log of a compiler or a worker, and by the state of the folders that compilers write to. */
bool is_machines_failure(const char *log);
