#include "kernels/kernel.h"

#include <string.h>

const kernel *kernel_find(const kernel *const *kernels, const char *name, ktune_dtype dtype)
{
    for (; *kernels; kernels++)
        if (strcmp((*kernels)->name, name) == 0 && (!dtype || (*kernels)->dtype == dtype))
            return *kernels;
    return NULL;
}

const variant *variant_find(const kernel *kernel, const char *name)
{
    for (size_t i = 0; i < kernel->variant_count; i++)
        if (strcmp(kernel->variants[i].name, name) == 0)
            return &kernel->variants[i];
    return NULL;
}

config variant_default(const variant *variant)
{
    config config = {0};
    for (size_t i = 0; i < variant->param_count; i++)
        config.choices[i] = (uint16_t)variant->params[i].default_index;
    return config;
}

bool entrant_equal(const entrant *a, const entrant *b)
{
    return a->variant == b->variant && memcmp(&a->config, &b->config, sizeof a->config) == 0;
}

bool variant_is_portable(const variant *variant)
{
    for (size_t i = 0; i < variant->launch_count; i++)
        if (variant->launches[i].language == LANGUAGE_PORTABLE)
            return true;
    return false;
}
