/* Loaded CUDA kernels, and their launches. */
#pragma once

#include "backends/backend.h"

ktune_status cuda_load(context *context, const program_source *source, blob binary,
                       program **out_program);
void cuda_unload(context *context, program *program);
ktune_status cuda_set_symbols(queue *queue, program *program, const launch_arg *args);
double cuda_occupancy(context *context, program *program, const launch_grid *grid);
ktune_status cuda_check_grid(context *context, program *program, const launch_grid *grid);
ktune_status cuda_launch(queue *queue, program *program, const launch_grid *grid,
                         const launch_arg *args);
