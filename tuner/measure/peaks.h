/* The most that a device can do, measured. */
#pragma once

#include "tuner/measure/rig.h"

/* As probes/rate.yaml numbers them. */
typedef enum rated_type { RATED_F16, RATED_I8, RATED_F64, RATED_TYPES } rated_type;

typedef struct peaks {
    double launch_us, flops_per_us, bytes_per_us; /* the operations are in f32 */
    double rates[RATED_TYPES]; /* of operations in other types; 0 where no probe can tell */
} peaks;

ktune_status peaks_measure(rig *rig, peaks *out_peaks);
/* Of a kernel that does nothing. */
ktune_status measure_launch(rig *rig, double *out_us);
double peaks_floor_us(const peaks *peaks, ktune_dtype dtype, double flops, double bytes);
