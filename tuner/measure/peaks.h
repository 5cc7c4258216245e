/* The most that a device can do, measured. */
#pragma once

#include "tuner/measure/rig.h"

typedef struct peaks {
    double launch_us, flops_per_us, bytes_per_us;
} peaks;

ktune_status peaks_measure(rig *rig, peaks *out_peaks);
double peaks_floor_us(const peaks *peaks, double flops, double bytes);
