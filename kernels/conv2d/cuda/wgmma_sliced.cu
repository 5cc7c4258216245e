/* Implicit GEMM on Hopper for a Y that is too small to fill the device. */
#include "../../common/cuda/sliced_halves.cuh"
#include "arguments.cuh"
#include "maps.cuh"

extern "C" __global__ void SLICED conv2d(PARAMETERS)
{
    multiply_slice<StripWarp>(TENSORS, Slice(size_k, CLUSTER), OUTPUT_OF(0));
}
