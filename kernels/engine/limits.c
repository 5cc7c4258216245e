#include "kernels/engine/limits.h"

#include "backends/dtype.h"

static void begin(demand *demand, demand_kind kind, limit limit)
{
    demand->kind = kind;
    demand->limit = limit;
    demand->arg = NULL;
    demand->most_count = demand->term_count = 0;
}

static void add(demand *demand, const expr *count, uint32_t size, bool is_aligned)
{
    if (count)
        demand->terms[demand->term_count++] = (term){count, size, is_aligned};
}

void demand_shared_memory(const variant *variant, const launch_spec *launch, demand *out_demand)
{
    begin(out_demand, DEMAND_SUM, LIMIT_SHARED_MEMORY);
    add(out_demand, launch->shared, 1, false);
    add(out_demand, launch->dynamic_shared, 1, false);
    for (size_t i = 0; i < launch->array_count; i++) {
        const array_spec *array = &launch->arrays[i];
        add(out_demand, array->size, array->declared.lanes * dtypes[array->declared.type].size,
            true);
    }
    for (size_t i = 0; i < launch->arg_count; i++) {
        const arg_spec *arg = variant->args[launch->args[i]];
        if (arg->declared.kind == ARG_LOCAL)
            add(out_demand, arg->size, dtypes[arg->declared.type].size, false);
    }
}

static ktune_status visit_launch(const variant *variant, const launch_spec *launch,
                                 device_rule rule, demand_visitor *visit, void *state)
{
    demand demand;
    if (rule == RULE_SHARED_MEMORY) {
        demand_shared_memory(variant, launch, &demand);
        return visit(state, &demand);
    }
    bool of_threads = rule == RULE_WORKGROUP;
    for (int axis = 0; axis < 3; axis++) {
        begin(&demand, of_threads ? DEMAND_PRODUCT : DEMAND_SUM,
              (of_threads ? LIMIT_WORKGROUP_X : LIMIT_GROUPS_X) + axis);
        add(&demand, (of_threads ? launch->workgroup : launch->groups)[axis], 1, false);
        TRY(visit(state, &demand));
    }
    begin(&demand, DEMAND_PRODUCT, LIMIT_WORKGROUP);
    for (int axis = 0; axis < 3; axis++)
        add(&demand, launch->workgroup[axis], 1, false);
    return of_threads ? visit(state, &demand) : KTUNE_OK;
}

ktune_status visit_demands(const variant *variant, device_rule rule, demand_visitor *visit,
                           void *state)
{
    for (size_t i = 0; rule != RULE_BUFFERS && i < variant->launch_count; i++)
        if (variant->launches[i].language < LANGUAGE_HOST)
            TRY(visit_launch(variant, &variant->launches[i], rule, visit, state));
    for (size_t i = 0; rule == RULE_BUFFERS && i < variant->arg_count; i++) {
        const arg_spec *arg = variant->args[i];
        demand demand;
        begin(&demand, arg->declared.kind == ARG_SCALAR ? DEMAND_SCALAR : DEMAND_SUM, LIMIT_BUFFER);
        /* Compiled checks read the term, and leave it to the trees if the widest type won't fit. */
        add(&demand, arg->size, dtypes[arg->type ? KTUNE_F64 : arg->declared.type].size, false);
        demand.arg = arg;
        demand.most_count = variant_is_portable(variant) ? INT32_MAX : 0;
        TRY(visit(state, &demand));
    }
    return KTUNE_OK;
}
