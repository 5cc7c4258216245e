/* Describes the processor, as far as this process may use it. */
#pragma once

#include "backends/target.h"

ktune_status cpu_describe(target *target);

/* A hash of all that -march=native could make use of. */
uint64_t cpu_instruction_set(void);
