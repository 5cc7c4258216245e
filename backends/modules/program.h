/* Loaded CUDA and HIP kernels, and their launches. */
#pragma once

#include "backends/backend.h"

ktune_status module_load(context *context, const program_source *source, blob binary,
                         program **out_program);
void module_unload(context *context, program *program);
ktune_status module_set_symbols(queue *queue, program *program, const launch_arg *args);
double module_occupancy(context *context, program *program, const launch_grid *grid);
ktune_status module_check_grid(context *context, program *program, const launch_grid *grid);
ktune_status module_launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args);
