#include "backends/vulkan/matrices.h"

#define MATRIX_PRODUCT_TYPE ((VkStructureType)1000506001)

enum { MAX_PRODUCTS = 128, COMPONENT_F16 = 0, COMPONENT_F32 = 1, SCOPE_SUBGROUP = 3 };

/* VkCooperativeMatrixPropertiesKHR. */
typedef struct matrix_product { // NOLINT(clang-analyzer-optin.performance.Padding)
    VkStructureType sType;
    void *pNext;
    uint32_t m, n, k;
    uint32_t a_type, b_type, c_type, result_type;
    VkBool32 saturates;
    uint32_t scope;
} matrix_product;

typedef VkResult(VKAPI_PTR *product_lister)(VkPhysicalDevice, uint32_t *, matrix_product *);

static bool sums_f16_in_f32(const matrix_product *product)
{
    return product->a_type == COMPONENT_F16 && product->b_type == COMPONENT_F16 &&
           product->c_type == COMPONENT_F32 && product->result_type == COMPONENT_F32 &&
           product->scope == SCOPE_SUBGROUP && !product->saturates;
}

static uint64_t volume(const matrix_product *product)
{
    return (uint64_t)product->m * product->n * product->k;
}

void vulkan_describe_matrices(VkInstance instance, VkPhysicalDevice device, target *target)
{
    product_lister list = (product_lister)vulkan.vkGetInstanceProcAddr(
        instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    matrix_product products[MAX_PRODUCTS], largest = {0};
    uint32_t count = MAX_PRODUCTS;
    for (uint32_t i = 0; i < count; i++)
        products[i] = (matrix_product){.sType = MATRIX_PRODUCT_TYPE};
    if (!list || list(device, &count, products) < VK_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (sums_f16_in_f32(&products[i]) && volume(&products[i]) > volume(&largest))
            largest = products[i];
    target_grant(target, FEATURE_F16_MATRICES, volume(&largest) > 0);
    target->limits[LIMIT_MATRIX_M] = largest.m;
    target->limits[LIMIT_MATRIX_N] = largest.n;
    target->limits[LIMIT_MATRIX_K] = largest.k;
}
