#include "tuner/export/flavors.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "tuner/support/words.h"

enum { VENDOR_INTEL = 0x8086, USUAL_UNITS = 64 };

static target usual_target(const char *backend, uint32_t vendor, const char *architecture)
{
    target made = {.vendor_id = vendor, .is_gpu = true};
    SET_TEXT(made.backend, "%s", backend);
    SET_TEXT(made.architecture, "%s", architecture ? architecture : "");
    SET_TEXT(made.device, "%s", made.architecture[0] ? made.architecture : "any device");
    made.limits[LIMIT_WORKGROUP] = made.limits[LIMIT_WORKGROUP_X] = made.limits[LIMIT_WORKGROUP_Y] =
        1024;
    made.limits[LIMIT_WORKGROUP_Z] = 64;
    made.limits[LIMIT_GROUPS_X] = vendor == VENDOR_NVIDIA ? INT32_MAX : UINT16_MAX;
    made.limits[LIMIT_GROUPS_Y] = made.limits[LIMIT_GROUPS_Z] = UINT16_MAX;
    made.limits[LIMIT_BUFFER] = made.limits[LIMIT_MEMORY] = 1024 * GIB;
    made.limits[LIMIT_COMPUTE_UNITS] = USUAL_UNITS;
    made.limits[LIMIT_SUBGROUP_SIZE] = 32;
    made.limits[LIMIT_SHARED_MEMORY] = (vendor == VENDOR_NVIDIA                          ? 48
                                        : vendor == VENDOR_AMD || vendor == VENDOR_INTEL ? 64
                                                                                         : 32) *
                                       KIB;
    target_guess_registers(&made);
    return made;
}

static ktune_status add(imagined_list *list, const target *target, bundle_flavor flavor)
{
    if (list->count == MAX_IMAGINED)
        return fail(KTUNE_INVALID, "a bundle holds at most %d kinds of device", MAX_IMAGINED);
    SET_TEXT(flavor.backend, "%s", target->backend);
    list->items[list->count++] = (imagined_device){*target, flavor};
    return KTUNE_OK;
}

static ktune_status add_cuda(imagined_list *list, target card)
{
    char *end = card.architecture;
    long number = strncmp(end, "sm_", 3) ? 0 : strtol(end + 3, &end, 10);
    if (number < 10 || *end)
        return fail(KTUNE_INVALID, "'%s' is not an architecture such as sm_90", card.architecture);
    bundle_flavor flavor = {0};
    SET_TEXT(flavor.architecture, "%s", card.architecture);
    /* As the CUDA programming guide lists them, for one block. */
    card.limits[LIMIT_SHARED_MEMORY] = KIB * (number == 90 || number / 10 == 10 ? 227
                                              : number == 80 || number == 87    ? 163
                                              : number >= 86                    ? 99
                                              : number == 75                    ? 64
                                              : number >= 70                    ? 96
                                                                                : 48);
    for (feature feature = FEATURE_F64; feature <= FEATURE_SUBGROUPS; feature++)
        target_grant(&card, feature, true);
    return add(list, &card, flavor);
}

/* First with what its vendor's drivers promise, and then with next to nothing. */
static ktune_status add_vulkan(imagined_list *list, target plain, uint32_t wide_types)
{
    target_grant(&plain, FEATURE_NARROW_STORAGE, true);
    plain.features |= wide_types;
    target usual = plain;
    bool is_nvidia = plain.vendor_id == VENDOR_NVIDIA;
    uint32_t lanes = is_nvidia || plain.vendor_id == VENDOR_AMD ? 32
                     : plain.vendor_id == VENDOR_INTEL          ? 16
                                                                : 0;
    usual.features |= FEATURE_BIT(FEATURE_SUBGROUPS) | FEATURE_BIT(FEATURE_FULL_SUBGROUPS) |
                      FEATURE_BIT(FEATURE_F16);
    target_grant(&usual, FEATURE_INTEGER_DOT, is_nvidia);
    target_grant_mma(&usual, is_nvidia && !strncmp(plain.architecture, "sm_", 3)
                                 ? (int)strtol(plain.architecture + 3, NULL, 10)
                                 : 0);
    usual.features &= ~FEATURE_BIT(FEATURE_BF16_MATRICES);
    if (lanes)
        TRY(add(list, &usual, (bundle_flavor){.lanes = lanes, .is_like_cuda = is_nvidia}));
    return add(list, &plain, (bundle_flavor){0});
}

static bool has_device(const imagined_list *list, const char *backend, const char *model)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i].target.backend, backend) &&
            (!model || !strcmp(list->items[i].target.model, model)))
            return true;
    return false;
}

static uint64_t number_in(const char *heading, uint64_t fallback)
{
    return heading ? strtoull(heading, NULL, 0) : fallback;
}

static ktune_status add_tuned(imagined_list *list, const char *const *headings, uint32_t wide_types)
{
    target tuned =
        usual_target(headings[TABLE_BACKEND], (uint32_t)number_in(headings[TABLE_VENDOR_ID], 0),
                     headings[TABLE_ARCHITECTURE]);
    SET_TEXT(tuned.model, "%s", headings[TABLE_DEVICE]);
    SET_TEXT(tuned.name, "%s", headings[TABLE_NAME] ? headings[TABLE_NAME] : tuned.model);
    tuned.device_id = (uint32_t)number_in(headings[TABLE_DEVICE_ID], 0);
    tuned.limits[LIMIT_COMPUTE_UNITS] = number_in(headings[TABLE_COMPUTE_UNITS], USUAL_UNITS);
    return !strcmp(tuned.backend, "cuda") ? add_cuda(list, tuned)
                                          : add_vulkan(list, tuned, wide_types);
}

ktune_status imagine_devices(const table *table, const char *backends, const char *architectures,
                             uint32_t wide_types, imagined_list *out_list)
{
    for (const char *rest = backends, *name; rest && (name = next_listed(&rest));)
        if (!backend_named(name) || !backend_named(name)->translate)
            return fail(KTUNE_INVALID, "a bundle is for cuda and vulkan, not for '%s'", name);
    for (size_t i = 0; i < table->section_count; i++) {
        const char *const *headings = table->sections[i].headings, *name = headings[TABLE_BACKEND];
        if (headings[TABLE_DEVICE] && name && backend_named(name) &&
            backend_named(name)->translate && is_listed(name, backends) &&
            !has_device(out_list, name, headings[TABLE_DEVICE]))
            TRY(add_tuned(out_list, headings, wide_types));
    }
    for (const char *rest = architectures, *name; rest && (name = next_listed(&rest));)
        TRY(add_cuda(out_list, usual_target("cuda", VENDOR_NVIDIA, name)));
    if (backends && is_listed("vulkan", backends) && !has_device(out_list, "vulkan", NULL))
        TRY(add_vulkan(out_list, usual_target("vulkan", 0, NULL), wide_types));
    if (out_list->count == 0 ||
        (backends && is_listed("cuda", backends) && !has_device(out_list, "cuda", NULL)))
        return fail(KTUNE_INVALID,
                    "the table has no such device; give --architecture sm_NN, or --backend vulkan");
    return KTUNE_OK;
}
