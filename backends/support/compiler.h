/* Compilers that are programs. */
#pragma once

#include "backends/support/text.h"

/* Runs the command in `words`, which ends in NULL, on `input`, and takes its standard output. If
 * it fails, the status is KTUNE_COMPILE_FAILED and the message is its log; if it can't be run, the
 * status is KTUNE_NOT_FOUND; and if it is stopped from outside, KTUNE_IO_ERROR. */
ktune_status compiler_run(const char *const *words, const char *input, blob *out_output);

/* A signal that no program brings on itself by a fault. */
bool is_signal_from_outside(int signal);
