/* Compiles with NVRTC, which needs no GPU. A binary is a cubin or PTX, then the kernel's mangled
 * name between two zeros. */
#pragma once

#include "backends/backend.h"

/* Grants the features that depend on the compiler too. */
ktune_status cuda_describe_compiler(target *target);
ktune_status cuda_expand(const context *context, const program_source *source, blob *out_text);
ktune_status cuda_translate(const context *context, const program_source *source, blob *out_binary);
ktune_status cuda_imagine(context *context, const struct bundle_flavor *flavor);
ktune_status cuda_compile(context *context, const program_source *source, blob *out_binary);

/* The bytes that a portable kernel's arrays take as dynamic shared memory; 0 if they fit in the
 * static kind. */
uint32_t cuda_array_dynamic_bytes(const program_source *source);
