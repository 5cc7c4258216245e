/* Compiling ahead of time. */
#include "kernels/defaults.h"
#include "runtime/objects.h"

/* Every config of the rule, at each tuned shape where it is legal, may need a binary of its own. */
static ktune_status prepare_section(ktune_device *device, const catalog_kernel *owner,
                                    const kt_section *section)
{
    size_t size_count = owner->kernel->size_count;
    for (int e = 0; e < section->entry_count; e++) {
        const int64_t *entry = section->entries + (size_t)e * (size_count + 2);
        shape shape;
        memcpy(shape.sizes, entry, size_count * sizeof *entry);
        for (int c = 0; c < section->config_count; c++) {
            candidate candidate;
            call call;
            if ((c >= section->rule.config_count && c != entry[size_count]) ||
                candidate_enter(&candidate, owner->kernel, &device->context->target, &shape,
                                &owner->configs[section->first_config + c], NULL) != KTUNE_OK)
                continue;
            ktune_status status = call_prepare(&candidate, &device->programs, &call);
            TRY(status == KTUNE_OVER_LIMIT ? KTUNE_OK : status);
        }
    }
    return KTUNE_OK;
}

/* With no tuned shape to go by, whatever a usual one gets. It may be none of the kernel's. */
static ktune_status prepare_usual(ktune_device *device, const kernel *kernel)
{
    request request = {0};
    shape shape;
    ktune_plan *plan = NULL;
    if (!usual_shape(kernel, 0, &shape))
        return KTUNE_OK;
    request_set_shape(&request, kernel, &shape);
    ktune_status status = request_plan(device, &request, 0, &plan);
    ktune_plan_destroy(plan);
    return status == KTUNE_INVALID || status == KTUNE_UNSUPPORTED || status == KTUNE_OVER_LIMIT
               ? KTUNE_OK
               : status;
}

ktune_status ktune_prepare(ktune_device *device, const char *kernel, ktune_dtype dtype)
{
    REQUIRE(device);
    REQUIRE(kernel);
    const catalog_kernel *owner;
    TRY(device_find_kernel(device, kernel, dtype, &owner));
    int shapes = 0;
    for (int i = 0; i < owner->section_count; i++) {
        TRY(prepare_section(device, owner, &owner->sections[i]));
        shapes += owner->sections[i].entry_count;
    }
    return shapes ? KTUNE_OK : prepare_usual(device, owner->kernel);
}
