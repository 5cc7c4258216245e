/* What a device promises of subgroups and of floats, if a shader asks. Unasked, Vulkan may leave
 * lanes of a subgroup idle, truncate to f16, flush f16's subnormals, and assume that there is no
 * NaN or infinity. Intel's and AMD's drivers do. */
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "backends/support/text.h"
#include "backends/target.h"

typedef struct guarantees {
    uint32_t lanes; /* of the full subgroups that a portable kernel gets; 0 if it gets none */
    uint32_t most_threads; /* in a workgroup of those */
    bool requires_lanes;   /* the device has other sizes too */
    /* NVIDIA's driver does as CUDA does: subgroups take consecutive threads, and packHalf2x16
     * rounds to nearest and keeps subnormals. Asking for the modes only gets slower instructions.
     */
    bool is_like_cuda;
    /* The widths, or-ed together, for which a shader declares each mode; 0 if it can't. */
    uint32_t rounding_widths, subnormal_widths, special_widths;
} guarantees;

/* `v13` is zero for a device of Vulkan 1.2. The target has only the features that are enabled. */
guarantees guarantees_of(const target *target, const VkPhysicalDeviceVulkan12Properties *v12,
                         const VkPhysicalDeviceVulkan13Properties *v13);

/* The size of the subgroups in a portable kernel's workgroup, or 0 if it must do without. */
uint32_t guaranteed_lanes(const guarantees *guarantees, const uint32_t workgroup[3]);

/* Copies a compiler's SPIR-V with the modes added. GLSL can give a mode only one width. */
ktune_status guarantees_declare(const guarantees *guarantees, blob code, blob *out_code);
