#include "kernels/engine/kernel.h"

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

typedef struct expr_list {
    const expr **items;
    size_t count;
} expr_list;

static void list_exprs(expr_list *list, const expr *const *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (exprs[i] && exprs[i]->op > EXPR_SLOT && list->count < MAX_CALL_EXPRS)
            list->items[list->count++] = exprs[i];
}

/* In the order that a call asks for them, which makes them quick to find. */
size_t variant_call_exprs(const variant *variant, const expr *out_exprs[MAX_CALL_EXPRS])
{
    expr_list list = {out_exprs};
    for (size_t i = 0; i < variant->arg_count; i++) {
        const arg_spec *arg = variant->args[i];
        list_exprs(&list, &arg->size, 1);
        list_exprs(&list, arg->values, arg->declared.lanes);
        for (uint32_t axis = 0; arg->map && axis < arg->map->rank; axis++)
            list_exprs(&list,
                       (const expr *[]){arg->map->box[axis], arg->map->dims[axis],
                                        arg->map->strides[axis]},
                       3);
    }
    for (size_t l = 0; l < variant->launch_count; l++) {
        const launch_spec *launch = &variant->launches[l];
        list_exprs(&list, &launch->dynamic_shared, 1);
        list_exprs(&list, launch->workgroup, 3);
        list_exprs(&list, launch->groups, 3);
        for (size_t i = 0; i < launch->define_count; i++)
            list_exprs(&list, &launch->defines[i].value, 1);
        for (size_t i = 0; i < launch->array_count; i++)
            list_exprs(&list, &launch->arrays[i].size, 1);
    }
    return list.count;
}
