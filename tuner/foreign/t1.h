/* T1 files: the autotuning community's JSON description of a kernel and its space. */
#pragma once

#include "tuner/manifest/document.h"

bool is_t1_path(const char *path);

/* Translates the file into a manifest, which becomes one of the input files. With `space_only`, the
 * manifest has the file's parameters and conditions around an empty host kernel, and so needs
 * neither the source nor its device. */
const node *t1_document(const char *path, bool space_only);
