/* The vulkan backend. */
#include "backends/vulkan/compile.h"
#include "backends/vulkan/device.h"
#include "backends/vulkan/program.h"
#include "backends/vulkan/queue.h"

const backend vulkan_backend = {
    .name = "vulkan",
    .loader = VULKAN_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_GLSL) |
                 LANGUAGE_BIT(LANGUAGE_SPIRV),
    .slows_when_idle = true,
    .context_size = sizeof(vulkan_context),
    .queue_size = sizeof(vulkan_queue),
    .enumerate = vulkan_enumerate,
    .identify = vulkan_identify,
    .wrap = vulkan_wrap,
    .open = vulkan_open,
    .close = vulkan_close,
    .open_queue = vulkan_open_queue,
    .close_queue = vulkan_close_queue,
    .allocate = vulkan_allocate,
    .release = vulkan_release,
    .write = vulkan_write,
    .read = vulkan_read,
    .copy = vulkan_copy,
    .expand = vulkan_expand,
    .translate = vulkan_translate,
    .imagine = vulkan_imagine,
    .adopt = vulkan_adopt,
    .compile = vulkan_compile,
    .load = vulkan_load,
    .unload = vulkan_unload,
    .launch = vulkan_launch,
    .flush = vulkan_flush,
    .wait = vulkan_wait,
    .can_record = vulkan_can_record,
    .end_recording = vulkan_end_recording,
    .launch_recording = vulkan_launch_recording,
    .start_timer = vulkan_start_timer,
    .stop_timer = vulkan_stop_timer,
};
