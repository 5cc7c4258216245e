/* Describes the processor, as far as this process may use it. */
#pragma once

#include "backends/target.h"

ktune_status cpu_describe(target *target);
void cpu_describe_vectors(target *target); /* only the features that name its vectors */
void cpu_set_threads(target *target, uint64_t threads);

/* A hash of all that -march=native could make use of. */
uint64_t cpu_instruction_set(void);

/* Linux kills a process that uses AMX without asking. This asks, if the processor has it. */
bool cpu_enable_amx(void);
