/* Describes the processor, as far as this process may use it. */
#pragma once

#include "backends/target.h"

ktune_status cpu_describe(target *target);
