/* Launches a host kernel with each buffer against memory that faults, so that a stray read shows,
 * and a write that lands far past the guard zones. */
#pragma once

#include "tuner/measure/fixture.h"

typedef enum fence_side { FENCE_NONE, FENCE_AFTER, FENCE_BEFORE } fence_side;

static inline bool fence_is_possible(const rig *rig)
{
    return backend_of(rig->queue)->handle_is_address && !rig_target(rig)->is_gpu;
}

/* As fixture_launch. A stray access ends the process, after a line that names the element. */
ktune_status fence_launch(fixture *fixture, const call *call, fence_side side);
