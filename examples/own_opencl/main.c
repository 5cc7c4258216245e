/* libktune on a program's own OpenCL context, queue and buffer.
 *
 *     own_opencl [TABLE] */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "../product.h"

int main(int argc, char **argv)
{
    static product product;
    cl_platform_id platform;
    cl_device_id id;
    cl_int error;
    product_fill(&product);
    DRIVER(clGetPlatformIDs(1, &platform, NULL));
    DRIVER(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL));
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &error);
    DRIVER(error);
    cl_command_queue commands = clCreateCommandQueue(context, id, 0, &error);
    DRIVER(error);
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof product, &product, &error);
    DRIVER(error);

    ktune_device *device;
    ktune_queue *queue;
    ktune_native native = {
        .size = sizeof native, .backend = "opencl", .context = context, .device = id};
    ktune_options options = {.size = sizeof options, .table_path = argc > 1 ? argv[1] : NULL};
    must(ktune_open_native(&native, &options, &device));
    must(ktune_queue_wrap(device, commands, &queue));
    product_queue(queue, memory);

    DRIVER(
        clEnqueueReadBuffer(commands, memory, CL_TRUE, 0, sizeof product, &product, 0, NULL, NULL));
    ktune_queue_destroy(queue);
    ktune_close(device);
    DRIVER(clReleaseMemObject(memory));
    DRIVER(clReleaseCommandQueue(commands));
    DRIVER(clReleaseContext(context));
    return product_check(&product);
}
