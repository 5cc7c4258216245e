/* libktune on a program's own CUDA stream and memory.
 *
 *     nvcc main.cu $(pkg-config --cflags --libs ktune) -lcuda -o own_cuda && ./own_cuda [TABLE] */
#include <cuda.h>

#include "../product.h"

int main(int argc, char **argv)
{
    static product product;
    void *memory;
    cudaStream_t stream;
    product_fill(&product);
    DRIVER(cudaStreamCreate(&stream));
    DRIVER(cudaMalloc(&memory, sizeof product));
    DRIVER(cudaMemcpyAsync(memory, &product, sizeof product, cudaMemcpyHostToDevice, stream));

    ktune_device *device;
    ktune_queue *queue;
    ktune_native native = {sizeof native, "cuda"};
    ktune_options options = {sizeof options};
    options.table_path = argc > 1 ? argv[1] : NULL;
    DRIVER(cuCtxGetCurrent((CUcontext *)&native.context));
    must(ktune_open_native(&native, &options, &device));
    must(ktune_queue_wrap(device, stream, &queue));
    product_queue(queue, memory);

    DRIVER(cudaMemcpyAsync(&product, memory, sizeof product, cudaMemcpyDeviceToHost, stream));
    DRIVER(cudaStreamSynchronize(stream));
    ktune_queue_destroy(queue);
    ktune_close(device);
    DRIVER(cudaFree(memory));
    DRIVER(cudaStreamDestroy(stream));
    return product_check(&product);
}
