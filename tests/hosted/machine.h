/* The processor that check.c runs on. */
#pragma once

#include "backends/target.h"

target hosted_machine(void);
