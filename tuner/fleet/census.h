/* Finds out what each rank has. Without MPI there is one member, this process. */
#pragma once

#include <sched.h>

#include "backends/machine.h"
#include "tuner/fleet/post.h"

typedef struct member {
    uint64_t build; /* differs between programs that can't work together */
    char host[MAX_NAME];
    cpu_set_t cores; /* that it may use */
    machine machine;
} member;

/* On rank 0. The members are in the order of their ranks, and are kept. `timeout` is the run's. */
ktune_status census_take(double timeout, const member **out_members, size_t *out_count);

/* On the other ranks. */
void census_answer(const letter *roll_call);
