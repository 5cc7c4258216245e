/* Compiles to a cubin or to PTX, with the NVRTC that suits the card. */
#pragma once

#include "backends/backend.h"

/* Grants the features that depend on the compiler too. */
ktune_status cuda_describe_compiler(target *target);
ktune_status cuda_translate(const context *context, const program_source *source, blob *out_binary);
ktune_status cuda_imagine(context *context, const struct bundle_flavor *flavor);
ktune_status cuda_compile(context *context, const program_source *source, blob *out_binary);
