/* Paths that are written in a file, and so still hold when a project is moved. */
#pragma once

#include <stdbool.h>

bool is_same_file(const char *a, const char *b);

/* The way from the folder of `file` to `target`. */
const char *path_from(const char *file, const char *target);

const char *without_extension(const char *path);
