/* Host kernels. A user's is built into a shared object by the system's compiler: $CC or cc, or for
 * C++ $CXX or c++. */
#pragma once

#include "backends/backend.h"

void cpu_describe_compiler(target *target);
ktune_status cpu_expand(const context *context, const program_source *source, blob *out_text);
ktune_status cpu_compile(context *context, const program_source *source, blob *out_binary);
ktune_status cpu_load(context *context, const program_source *source, blob binary,
                      program **out_program);
void cpu_unload(context *context, program *program);
void cpu_call(const program *program, const host_call *call);
