/* What the backends cuda and hip have in common. */
#pragma once

#include "backends/modules/program.h"
#include "backends/modules/queue.h"

#define MODULE_BACKEND                                                                           \
    .handle_is_address = true, .queue_size = sizeof(module_queue),                               \
    .open_queue = module_open_queue, .close_queue = module_close_queue,                          \
    .allocate = module_allocate, .release = module_release, .write = module_write,               \
    .read = module_read, .copy = module_copy, .load = module_load, .unload = module_unload,      \
    .set_symbols = module_set_symbols, .check_grid = module_check_grid, .launch = module_launch, \
    .flush = module_flush, .wait = module_wait, .end_recording = module_end_recording,           \
    .launch_recording = module_launch_recording, .start_timer = module_start_timer,              \
    .stop_timer = module_stop_timer, .occupancy = module_occupancy, .native_queue = module_stream
