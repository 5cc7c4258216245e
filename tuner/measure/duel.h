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
    rig *rig, *peer_rig;  /* on that queue, and on the peer's, which may be the same */
    const vendor *vendor; /* NULL for the runtime with no table */

} duel;

/* NULL if there is no such library. */
const vendor *vendor_named(const char *name);

ktune_status duel_run(duel *duel, const kernel *kernel, const shape *shape, bool cold,
                      duel_result *out_result);
