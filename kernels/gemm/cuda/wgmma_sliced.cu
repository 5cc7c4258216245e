/* GEMM on Hopper for a C that is too small to fill the device. */
#include "../../common/cuda/sliced_halves.cuh"
#include "arguments.cuh"
#include "maps.cuh"

extern "C" __global__ void SLICED gemm(PARAMETERS)
{
#if PARTIAL
    const Slice slice(k, slices);
    multiply_slice<StripWarp>(MATRICES, slice, OUTPUT_OF(slice.product), partial);
#else
    const Slice slice(k, CLUSTER);
    multiply_slice<StripWarp>(MATRICES, slice, OUTPUT_OF(slice.product));
#endif
}
