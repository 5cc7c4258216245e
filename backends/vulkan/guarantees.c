#include "backends/vulkan/guarantees.h"

#include "backends/support/numbers.h"
#include "backends/vulkan/spirv_codes.h"

/* Intel's threads have too few registers for 32 lanes, and 8 would need more barriers. */
enum { LEAST_WISHED_LANES = 16 };

/* A device may tie the mode of f16 to that of f64, or of all widths. */
static uint32_t widths_with_f16(VkShaderFloatControlsIndependence independence, bool f16, bool f32,
                                bool f64)
{
    uint32_t supported = 16U * f16 | 32U * f32 | 64U * f64;
    uint32_t tied = independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL ? 16
                    : independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY
                        ? 16 | 64
                        : 16 | 32 | 64;
    return (supported & tied) == tied ? tied : 0;
}

guarantees guarantees_of(const target *target, const VkPhysicalDeviceVulkan12Properties *v12,
                         const VkPhysicalDeviceVulkan13Properties *v13)
{
    guarantees found = {
        .requires_lanes = v13->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT &&
                          v13->minSubgroupSize < v13->maxSubgroupSize,
        .is_like_cuda = v12->driverID == VK_DRIVER_ID_NVIDIA_PROPRIETARY,
        .subnormal_widths =
            widths_with_f16(v12->denormBehaviorIndependence, v12->shaderDenormPreserveFloat16,
                            v12->shaderDenormPreserveFloat32, v12->shaderDenormPreserveFloat64),
        .special_widths = 16U * v12->shaderSignedZeroInfNanPreserveFloat16 |
                          32U * v12->shaderSignedZeroInfNanPreserveFloat32 |
                          64U * v12->shaderSignedZeroInfNanPreserveFloat64};
    if (found.is_like_cuda)
        found.subnormal_widths = 0;
    if (target_has(target, FEATURE_F16) && found.subnormal_widths)
        found.rounding_widths =
            widths_with_f16(v12->roundingModeIndependence, v12->shaderRoundingModeRTEFloat16,
                            v12->shaderRoundingModeRTEFloat32, v12->shaderRoundingModeRTEFloat64);
    if (!target_has(target, FEATURE_SUBGROUPS) || !target_has(target, FEATURE_FULL_SUBGROUPS))
        return found;
    found.lanes =
        (uint32_t)min_u64(v13->maxSubgroupSize,
                          found.requires_lanes ? max_u64(v13->minSubgroupSize, LEAST_WISHED_LANES)
                                               : target->limits[LIMIT_SUBGROUP_SIZE]);
    found.most_threads = (uint32_t)min_u64(
        target->limits[LIMIT_WORKGROUP_X],
        found.requires_lanes ? (uint64_t)found.lanes * v13->maxComputeWorkgroupSubgroups
                             : UINT32_MAX);
    return found;
}

uint32_t guaranteed_lanes(const guarantees *guarantees, const uint32_t workgroup[3])
{
    uint64_t threads = (uint64_t)workgroup[0] * workgroup[1] * workgroup[2];
    return guarantees->lanes && threads % guarantees->lanes == 0 &&
                   threads <= guarantees->most_threads
               ? guarantees->lanes
               : 0;
}

typedef struct float_mode {
    uint32_t capability, mode, widths;
} float_mode;

static void put_words(FILE *stream, const uint32_t *words, size_t count)
{
    fwrite(words, sizeof *words, count, stream);
}

ktune_status guarantees_declare(const guarantees *guarantees, blob code, blob *out_code)
{
    const float_mode modes[] = {
        {CAPABILITY_ROUND_TO_EVEN, MODE_ROUND_TO_EVEN, guarantees->rounding_widths},
        {CAPABILITY_KEEP_SUBNORMALS, MODE_KEEP_SUBNORMALS, guarantees->subnormal_widths},
        {CAPABILITY_KEEP_SPECIALS, MODE_KEEP_SPECIALS, guarantees->special_widths}};
    const uint32_t *words = (const uint32_t *)(void *)code.data;
    size_t count = code.size / sizeof *words, at = HEADER_WORDS;
    while (at < count && words[at] >> 16 && (words[at] & 0xFFFF) != OP_EXECUTION_MODE)
        at += words[at] >> 16;
    if (at + 1 >= count)
        return fail(KTUNE_COMPILE_FAILED, "the compiler's SPIR-V has no execution mode");

    text text;
    TRY(text_begin(&text));
    put_words(text.stream, words, HEADER_WORDS);
    for (const float_mode *mode = modes; mode < modes + COUNT_OF(modes); mode++)
        if (mode->widths)
            put_words(text.stream, (uint32_t[]){2 << 16 | OP_CAPABILITY, mode->capability}, 2);
    put_words(text.stream, words + HEADER_WORDS, at - HEADER_WORDS);
    for (const float_mode *mode = modes; mode < modes + COUNT_OF(modes); mode++)
        for (uint32_t width = 16; width <= 64; width *= 2)
            if (mode->widths & width)
                put_words(
                    text.stream,
                    (uint32_t[]){4 << 16 | OP_EXECUTION_MODE, words[at + 1], mode->mode, width}, 4);
    put_words(text.stream, words + at, count - at);
    return text_end(&text, out_code);
}
