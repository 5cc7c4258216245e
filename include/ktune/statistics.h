/* What a program's kernels and memory came to, and a record of its shapes. ktune.h includes this
 * file. */
#ifndef KTUNE_STATISTICS_H
#define KTUNE_STATISTICS_H

#include "ktune/ktune.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Statistics are off at first. While they are on, each call on the device is timed by the device's
 * clock, and returns only when it is done. A wrapped VkCommandBuffer, and a cl_command_queue
 * without profiling, have no such clock: their calls are only counted. Turning them off keeps the
 * figures.
 */
KTUNE_API ktune_status ktune_statistics_enable(ktune_device *device, bool on);

/* Zeroes the kernels' figures and the allocation count, and lowers the peak to the present use. */
KTUNE_API ktune_status ktune_statistics_reset(ktune_device *device);

/* Of one config of one kernel, over all shapes. A figure that is unknown is 0. The strings live as
 * long as the device. */
typedef struct ktune_kernel_statistics {
    size_t size;
    const char *kernel;
    ktune_dtype dtype;
    const char *variant;
    const char *config;
    uint64_t calls, timed_calls;
    double least_us, mean_us, greatest_us;
    /* The work that the kernel's manifest gives for the timed calls, over their time. */
    double bytes_per_second, flops_per_second;
    /* The share of a compute unit's threads that can be resident, as the driver tells it for each
     * call's largest launch: the mean over the calls. Only CUDA tells. */
    double occupancy;
} ktune_kernel_statistics;

/* Configs are numbered from 0 in the order of their first use. Past the last, KTUNE_NOT_FOUND. */
KTUNE_API ktune_status ktune_statistics_kernel(ktune_device *device, size_t index,
                                               ktune_kernel_statistics *out_statistics);

/* What the library has allocated on the device: buffers and workspaces, but not the caller's own.
 * This is counted even while statistics are off. */
typedef struct ktune_memory_statistics {
    size_t size;
    uint64_t bytes, peak_bytes, allocations;
} ktune_memory_statistics;

KTUNE_API ktune_status ktune_statistics_memory(ktune_device *device,
                                               ktune_memory_statistics *out_statistics);

/* Writes all of the figures as a table to read. Text that does not fit is cut. */
KTUNE_API ktune_status ktune_statistics_format(ktune_device *device, char *out_text,
                                               size_t capacity);

/* Adds the calls since the last save to the profile at ktune_options.record_path. That is also
 * done, with no way to tell of a failure, when the device is closed and when the program exits. */
KTUNE_API ktune_status ktune_record_save(ktune_device *device);

#ifdef __cplusplus
}
#endif

#endif
