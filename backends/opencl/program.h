/* OpenCL programs: building, loading and launching. */
#pragma once

#include "backends/backend.h"

void opencl_describe_compiler(target *target);
ktune_status opencl_expand(const context *context, const program_source *source, blob *out_text);
ktune_status opencl_compile(context *context, const program_source *source, blob *out_binary);
ktune_status opencl_load(context *context, const program_source *source, blob binary,
                         program **out_program);
void opencl_unload(context *context, program *program);
ktune_status opencl_check_grid(context *context, program *program, const launch_grid *grid);
ktune_status opencl_launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args);
