/* Checks a user's OpenCL kernel's parameters by what its driver tells of them. */
#pragma once

#include "backends/opencl/driver.h"

/* The program was built from source, with -cl-kernel-arg-info. */
ktune_status opencl_check_signature(cl_program program, const program_source *source);
