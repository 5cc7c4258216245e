/* Counts of calls by shape, and the profile that any number of processes add them to. */
#pragma once

#include <stdint.h>

#include "ktune/ktune.h"

/* One shape of one kernel, as the profile's text, so that it outlives the device. */
typedef struct tally_line {
    uint64_t calls; /* that are not yet in the file */
    char *entry, *sizes;
} tally_line;

typedef struct tally {
    void *lines; /* a search tree */
} tally;

/* Adds the line if it is new. NULL if there is no memory. */
tally_line *tally_find(tally *tally, const char *entry, const char *sizes);

/* Sets every count to 0, and keeps the lines. */
void tally_clear(tally *tally);

/* Fails if the file holds anything but a record. */
ktune_status tally_check_file(const char *path);

/* Clears the tally once its counts are in the file. */
ktune_status tally_add_to_file(tally *tally, const char *path);

typedef ktune_status tally_visitor(void *state, const tally_line *line);
/* Visits the file's lines in order, until one fails. */
ktune_status tally_read_file(const char *path, tally_visitor *visit, void *state);
