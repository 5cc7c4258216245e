/* Finds and opens Vulkan devices. */
#pragma once

#include "backends/backend.h"

ktune_status vulkan_enumerate(target_list *targets);
ktune_status vulkan_identify(const ktune_native *native, target *out_target);
ktune_status vulkan_open(context *context, const ktune_options *options);
void vulkan_close(context *context);
