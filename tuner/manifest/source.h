/* A source file with its includes put in place, so that one text is hashed and compiled. */
#pragma once

#include "tuner/manifest/document.h"

/* The last of a list of files, which gives the list its name and its language. */
const node *source_main(const node *source);

/* `path` may be a list of files, which are joined. An include that is neither beside its file nor
 * in `folders` is left to the compiler. With `out_helpers`, each included .kh file goes there
 * instead, once; it is NULL if there are none. */
const char *source_expand_body(const node *path, const char *const *folders, size_t folder_count,
                               const char **out_helpers);

static inline const char *source_expand(const node *path, const char *const *folders,
                                        size_t folder_count)
{
    return source_expand_body(path, folders, folder_count, NULL);
}

/* The file's name, as it can stand in a #line. */
const char *source_label(const char *path);
bool source_mentions(const char *text, const char *name);
/* The macros that it defines under no #if, parted by spaces. */
const char *source_fixed_macros(const char *text);

/* Of the macro that stands in for a #pragma once. */
#define ONCE_PREFIX "KT_ONCE_"
