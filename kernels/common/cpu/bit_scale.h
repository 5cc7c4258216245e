/* A scale is an f32 that follows its tensor's last code, at any byte. */
#pragma once

#include <string.h>

#include "backends/program.h"

static inline float scale_in(const launch_arg *arg)
{
    float scale;
    memcpy(&scale, host_pointer(arg->buffer), sizeof scale);
    return scale;
}
