/* WebGPU's pipelines, and their launches. */
#pragma once

#include "backends/backend.h"

ktune_status webgpu_load(context *context, const program_source *source, blob binary,
                         program **out_program);
void webgpu_unload(context *context, program *program);
ktune_status webgpu_launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args);
