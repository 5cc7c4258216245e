/* VK_KHR_cooperative_matrix. Debian 12's headers predate it, so its structs are declared here. */
#pragma once

#include "backends/vulkan/driver.h"

#define MATRIX_EXTENSION "VK_KHR_cooperative_matrix"
#define MATRIX_FEATURES_TYPE ((VkStructureType)1000506000)

/* VkPhysicalDeviceCooperativeMatrixFeaturesKHR. */
typedef struct matrix_features {
    VkStructureType sType;
    void *pNext;
    VkBool32 cooperativeMatrix, cooperativeMatrixRobustBufferAccess;
} matrix_features;

/* Finds the largest product of f16 matrices with f32 sums that the device lists for a subgroup.
 * If there is one, the target gets the feature, and that shape as its limits. */
void vulkan_describe_matrices(VkInstance instance, VkPhysicalDevice device, target *target);
