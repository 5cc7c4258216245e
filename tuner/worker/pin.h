/* Keeps a worker near its device. */
#pragma once

#include "backends/target.h"

/* Confines this process to those of its cores that are nearest the GPU's PCI slot. It stays as it
 * is if the slot is unknown, or if it may use none of them. */
void pin_near(const target *target);
