/* A binary is a user's WGSL, or a portable kernel's SPIR-V, which wgpu takes too. */
#pragma once

#include "backends/backend.h"

/* For a target that begins as Vulkan's. */
void webgpu_describe_compiler(target *target);
ktune_status webgpu_expand(const context *context, const program_source *source, blob *out_text);
ktune_status webgpu_compile(context *context, const program_source *source, blob *out_binary);
/* A portable kernel's SPIR-V. shaderc's optimizer `unrolls` it, among other things. */
ktune_status webgpu_translate(const context *context, const program_source *source, bool unrolls,
                              blob *out_binary);

/* A portable kernel's scalars, and then each buffer's offset, fill a uniform block at this binding.
 */
uint32_t webgpu_scalars_binding(const program_source *source);
