/* Guards the files that commands write: only an empty one, or ktune's own earlier output of the
 * same kind, may be replaced. */
#pragma once

#include "ktune/ktune.h"

typedef enum output_kind {
    OUTPUT_TABLE,
    OUTPUT_HEADER,
    OUTPUT_T4,
    OUTPUT_DEPFILE,
    OUTPUT_BUNDLE,
    OUTPUT_REPORT
} output_kind;

/* KTUNE_INVALID, with the reason, if something else is at that path. "-" is standard output. */
ktune_status output_check(const char *path, output_kind kind);

/* Whole or not at all. */
ktune_status output_write(const char *path, output_kind kind, const char *contents);
