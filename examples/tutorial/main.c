/* Runs row_sums.cl with the config that ktune's header selects. It does not link libktune. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "ktune/app_selection.h"

enum { HEIGHT = 300, WIDTH = 1000 };

#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

static app_row_sums_config select_config(cl_device_id id)
{
    char name[256];
    app_target target = {.name = name, .backend = "opencl"};
    cl_uint units;
    MUST(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name, name, NULL));
    MUST(clGetDeviceInfo(id, CL_DEVICE_VENDOR_ID, 4, &target.vendor_id, NULL));
    MUST(clGetDeviceInfo(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, 8, &target.max_workgroup, NULL));
    MUST(clGetDeviceInfo(id, CL_DEVICE_LOCAL_MEM_SIZE, 8, &target.shared_memory, NULL));
    MUST(clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, 4, &units, NULL));
    target.compute_units = units;

    app_row_sums_config config;
    MUST(!app_row_sums_select(&target, &(app_row_sums_sizes){.rows = HEIGHT, .columns = WIDTH}, 0,
                              &config));
    return config;
}

static cl_kernel build(cl_context context, cl_device_id id, const app_kernel_launch *launch)
{
    static char text[1 << 16];
    FILE *file = fopen(launch->source, "r");
    MUST(!file || !fread(text, 1, sizeof text - 1, file) || fclose(file));
    cl_program program = clCreateProgramWithSource(context, 1, &(const char *){text}, NULL, NULL);
    MUST(clBuildProgram(program, 1, &id, launch->options, NULL, NULL));
    return clCreateKernel(program, launch->entry, NULL);
}

int main(void)
{
    static float matrix[HEIGHT][WIDTH], sums[HEIGHT];
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        matrix[i / WIDTH][i % WIDTH] = (float)(i % WIDTH + 1);

    cl_platform_id platform;
    cl_device_id id;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL));
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, id, 0, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof matrix, matrix, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, NULL);

    app_row_sums_config config = select_config(id);
    const app_kernel_launch *launch = &config.launches[0];
    cl_kernel kernel = build(context, id, launch);
    MUST(clSetKernelArg(kernel, 0, sizeof(int), &(int){HEIGHT}));
    MUST(clSetKernelArg(kernel, 1, sizeof(int), &(int){WIDTH}));
    MUST(clSetKernelArg(kernel, 2, sizeof in, &in));
    MUST(clSetKernelArg(kernel, 3, sizeof out, &out));
    MUST(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, launch->global, launch->workgroup, 0, NULL,
                                NULL));
    MUST(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL));

    printf("%s (tier: %s): the last row's sum is %.0f\n", launch->options, config.tier,
           sums[HEIGHT - 1]);
    return 0;
}
