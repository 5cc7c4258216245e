/* Whole files. */
#pragma once

#include "backends/support/text.h"

/* Reads a regular file of at most `limit` bytes. */
ktune_status file_read(const char *path, size_t limit, blob *out_contents);

/* Puts the contents in place of the file, whole or not at all, and makes its folders. A durable
 * file also survives a power cut. */
ktune_status file_replace(const char *path, const void *contents, size_t size, bool durable);

/* The same with what a function prints. Its failure leaves the file as it was. */
typedef ktune_status printer(const void *state, FILE *stream);
ktune_status file_replace_by(const char *path, printer *print, const void *state, bool durable);

ktune_status file_make_folders(const char *path);

/* Reads a file from its start. */
ktune_status descriptor_read(int descriptor, size_t limit, blob *out_contents);
bool descriptor_write(int descriptor, const void *contents, size_t size);

/* A file that lives in memory, at its start. */
ktune_status memory_file_create(const void *contents, size_t size, int *out_descriptor);
