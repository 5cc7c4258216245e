/* shaderc as a program, for where its library can't be loaded. Debian 12's, for one, lacks symbols
 * that only glslc itself provides. */
#pragma once

#include "backends/program.h"
#include "backends/support/text.h"

/* Fails if glslc can't be run. */
ktune_status glslc_describe(char *out_name, size_t capacity);

ktune_status glslc_compile(const program_source *source, const char *glsl, blob *out_code);
