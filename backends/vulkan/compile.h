/* Compiles GLSL and the portable dialect to SPIR-V, with shaderc. */
#pragma once

#include "backends/backend.h"
#include "backends/vulkan/driver.h"

ktune_status vulkan_expand(const context *context, const program_source *source, blob *out_text);
ktune_status vulkan_describe_compiler(target *target);
/* The size of the full subgroups that the program needs, or 0. Its workgroup is then one row. */
uint32_t vulkan_program_lanes(const vulkan_context *context, const program_source *source);
/* Only a portable source needs the context. */
ktune_status vulkan_make_spirv(const vulkan_context *context, const program_source *source,
                               blob *out_code);

ktune_status vulkan_translate(const context *context, const program_source *source, blob *out_code);
bool vulkan_adopt(context *context, const struct bundle_flavor *flavor);
ktune_status vulkan_imagine(context *context, const struct bundle_flavor *flavor);

/* These serve WebGPU too. The first ends a block with a portable kernel's scalars, and then each
 * buffer's offset from its binding. The second prints its shared arrays, and opens its body. */
void glsl_print_scalars(FILE *stream, const program_source *source);
void glsl_print_entry(FILE *stream, const program_source *source);
ktune_status glsl_compile(const program_source *source, const char *glsl, blob *out_code);
