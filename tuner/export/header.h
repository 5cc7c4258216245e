/* Writes the C header, which docs/formats.md describes. */
#pragma once

#include "runtime/table.h"

ktune_status header_text(const table *table, const char *prefix, const char **out_text);

/* A C name made of the text's letters and digits. */
const char *as_identifier(const char *text);
