/* Asks a backend's driver for its devices, less those that the process is not meant to use. */
#pragma once

#include "backends/backend.h"

enum { SURVEY_SECONDS = 30 }; /* after which a driver is taken to hang */

ktune_status survey_here(const backend *backend, target_list *out_targets);

/* The same in a child process, unless the driver is here already. A driver that is asked only for
 * its devices' names is then never loaded into the caller, which its crash can't harm. */
ktune_status survey_apart(const backend *backend, target_list *out_targets);
