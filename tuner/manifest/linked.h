/* What a host kernel is linked with, beyond its own source. For a user's, those are the sources,
 * objects and libraries that its options name. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/manifest/document.h"

/* Begins the last option of a launch that has such files. */
#define LINKED_MARK "-DKTUNE_LINKED_FILES="

/* Gives each such option its whole path. Returns an option that holds a hash of the files'
 * contents, so that an edit to one makes trials stale; or NULL if there is no such file. */
const char *resolve_linked_files(const node *written, const char **options, size_t count);

bool launch_has_linked_files(const launch_spec *launch);

/* The text of all that a built-in C source runs: its file, the headers that it includes from
 * kernels/, and the C files that share a stem with any of those, as team.c does with team.h and
 * loops.simd.c with loops.h. kernels/engine/ is left out, since no timing depends on it. */
const char *linked_sources(const node *source);
