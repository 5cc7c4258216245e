/* A source file with its includes put in place, so that one text is hashed and compiled. */
#pragma once

#include "tuner/manifest/document.h"

/* An include that is neither beside its file nor in `folders` is left to the compiler. */
const char *source_expand(const node *path, const char *const *folders, size_t folder_count);

/* The file's name, as it can stand in a #line. */
const char *source_label(const char *path);
bool source_mentions(const char *text, const char *name);

/* Of the macro that stands in for a #pragma once. */
#define ONCE_PREFIX "KT_ONCE_"
