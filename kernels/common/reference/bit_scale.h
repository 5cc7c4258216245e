/* What the references of bitgemm and bitwise share. */
#pragma once

#include <string.h>

#include "kernels/engine/kernel.h"

/* The f32 whose bytes a buffer holds. */
static inline double read_scale(const reference_job *job, size_t arg)
{
    float scale;
    double numbers[sizeof scale];
    uint8_t bytes[sizeof scale];
    job->read(job, arg, 0, 1, sizeof scale, numbers);
    for (size_t i = 0; i < sizeof scale; i++)
        bytes[i] = (uint8_t)numbers[i];
    memcpy(&scale, bytes, sizeof scale);
    return scale;
}
