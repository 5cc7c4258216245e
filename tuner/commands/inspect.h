/* ktune explain --manifest and --source: what a variant is, once its files are put together. */
#pragma once

#include "runtime/selection.h"
#include "tuner/commands/options.h"

/* Prints them for the chosen config, or for the default of the variant that the options name. */
ktune_status inspect(const options *options, const question *question, entrant chosen);
