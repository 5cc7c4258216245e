/* Plans: a config that is selected and compiled for one problem. */
#include <stdlib.h>
#include <string.h>

#include "kernels/pairs.h"
#include "runtime/objects.h"

static ktune_status select_and_compile(ktune_plan *plan)
{
    ktune_device *device = plan->device;
    shape shape = plan->key.shape;
    candidate candidate;
    config config;
    TRY(shape_complete(plan->key.kernel, &shape));
    TRY(selection_choose(&device->selection, plan->key.kernel, &device->context->target, &shape,
                         plan->key.alignments, &candidate, &config, &plan->tier));
    TRY(call_prepare(&candidate, &device->programs, &plan->call));
    char text[MAX_PAIRS_TEXT];
    config_format(candidate.variant, &config, text);
    plan->config = strdup(text);
    return plan->config ? KTUNE_OK : out_of_memory();
}

ktune_status plan_create(ktune_device *device, const problem_key *key, ktune_plan **out_plan)
{
    ktune_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return out_of_memory();
    plan->device = device;
    plan->key = *key;
    ktune_status status = select_and_compile(plan);
    if (status == KTUNE_OK)
        *out_plan = plan;
    else
        ktune_plan_destroy(plan);
    return status;
}

void ktune_plan_destroy(ktune_plan *plan)
{
    if (plan)
        free(plan->config);
    free(plan);
}

size_t ktune_plan_workspace_size(const ktune_plan *plan)
{
    return plan ? plan->call.workspace_bytes : 0;
}

ktune_status ktune_plan_describe(const ktune_plan *plan, ktune_plan_info *out_info)
{
    REQUIRE(plan);
    REQUIRE(out_info);
    ktune_plan_info info = {sizeof info, plan->call.variant->name, plan->config, plan->tier};
    return write_sized("ktune_plan_info", out_info, &info, sizeof info);
}
