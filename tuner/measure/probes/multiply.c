/* The host's form of multiply.kc, which counts the same operations for a group: 128 threads of 256
 * multiply-adds a round. It has enough chains to fill two vector units of any width. */
#include "backends/program.h"

enum { ROUNDS, GROUPS, SINK };
enum { PER_ROUND = 128 * 256 };

static inline __attribute__((always_inline)) float multiply(size_t steps, size_t width,
                                                            float factor)
{
    float chains[192], total = 0;
    for (size_t i = 0; i < width; i++)
        chains[i] = (float)i;
    for (size_t step = 0; step < steps / width; step++) {
#pragma GCC unroll 192
        for (size_t i = 0; i < width; i++)
            chains[i] = chains[i] * factor + 0.37F;
    }
    for (size_t i = 0; i < width; i++)
        total += chains[i];
    return total;
}

#if defined(__x86_64__)
__attribute__((target("avx512f"))) static float multiply_avx512(size_t steps, float factor)
{
    return multiply(steps, 192, factor);
}

__attribute__((target("avx2,fma"))) static float multiply_avx2(size_t steps, float factor)
{
    return multiply(steps, 96, factor);
}
#endif

static float multiply_widest(size_t steps, float factor)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f"))
        return multiply_avx512(steps, factor);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return multiply_avx2(steps, factor);
#endif
    return multiply(steps, 48, factor);
}

static void run_group(void *data, size_t group)
{
    const host_call *call = data;
    float total =
        multiply_widest((size_t)call->args[ROUNDS].u32 * PER_ROUND, 1 - 1e-6F * (float)(group + 1));
    float *sink = host_pointer(call->args[SINK].buffer);
    if (total < 0 && sink)
        *sink = total;
}

void multiply_on_host(const host_call *call)
{
    call->parallel_for(call->pool, run_group, (void *)call, call->args[GROUPS].u32);
}
