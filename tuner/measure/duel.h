/* Times what the runtime dispatches beside a peer: interleaved, on the same data, by one method. */
#pragma once

#include "backends/vendor/vendor.h"
#include "runtime/objects.h"
#include "tuner/measure/rig.h"

typedef struct duel_result {
    double time_us, peer_time_us, speedup;
    bool by_device_timer;
    char variant[MAX_NAME], config[MAX_PAIRS_TEXT], peer_version[MAX_NAME];
    ktune_tier tier;
} duel_result;

typedef struct duel {
    ktune_queue *queue;
    rig *rig, *peer_rig;              /* on that queue, and on the peer's, which may be the same */
    double launch_us, peer_launch_us; /* by their timers; 0 until they are needed */
} duel;

/* The peer is a config too: a vendor's library, the default or the oracle's. With no kernel, it is
 * the backend's copy, moving as many bytes as ktune's side does. */
typedef struct rival {
    const kernel *kernel;
    shape shape;
    entrant entrant;
} rival;

ktune_status duel_run(duel *duel, const kernel *kernel, const shape *shape, const rival *peer,
                      bool cold, duel_result *out_result);
