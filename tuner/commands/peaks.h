/* A device's peaks, from which its floor follows. */
#pragma once

#include "backends/machine.h"
#include "tuner/measure/peaks.h"
#include "tuner/store/store.h"

/* Measures them in a worker, tells them, and keeps them if the store is open. */
ktune_status peaks_find(const device *device, const target *host, double timeout, store *store,
                        peaks *out_peaks);

void peaks_record(store *store, const char *model, const peaks *peaks);
