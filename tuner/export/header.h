/* Writes the C header, which docs/formats.md describes. */
#pragma once

#include "runtime/table.h"

/* `embeds` lists the backends for which it holds the code of portable kernels, or is NULL. */
ktune_status header_text(const table *table, const char *prefix, const char *embeds,
                         const char **out_text);

/* A C name made of the text's letters and digits. */
const char *as_identifier(const char *text);
