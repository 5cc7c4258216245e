/* NVIDIA's driver. */
#pragma once

#include "backends/modules/driver.h"

#define CUDA_LOADER "libcuda.so.1"

extern module_driver cuda;

/* KTUNE_NOT_FOUND if there is none; any other failure is the driver's own. */
ktune_status cuda_load_driver(void);
/* Whether the driver shows the card that another API calls this target. */
bool cuda_lists(const target *target);
/* The newest CUDA whose programs the driver runs, as 12040 for 12.4; 0 if there is no driver. */
int cuda_driver_version(void);
