/* Compiles GLSL and the portable dialect to SPIR-V, with shaderc. */
#pragma once

#include "backends/backend.h"

ktune_status vulkan_describe_compiler(target *target);
ktune_status vulkan_make_spirv(const target *target, const program_source *source, blob *out_code);
