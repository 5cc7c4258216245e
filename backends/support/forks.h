/* Tells a forked child from its parent, more cheaply than by the process's ID. */
#pragma once

#include <stdint.h>

/* Is greater in a child than it was in the parent, and never 0. */
uint32_t process_generation(void);
