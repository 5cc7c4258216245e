/* Files that a host kernel's options name: further sources, objects and libraries. */
#pragma once

#include "kernels/kernel.h"
#include "tuner/manifest/document.h"

/* Begins the last option of a launch that has such files. */
#define LINKED_MARK "-DKTUNE_LINKED_FILES="

/* Gives each such option its whole path. Returns an option that holds a hash of the files'
 * contents, so that an edit to one makes trials stale; or NULL if there is no such file. */
const char *resolve_linked_files(const node *written, const char **options, size_t count);

bool launch_has_linked_files(const launch_spec *launch);
