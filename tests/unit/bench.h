/* What the tests of the public API share: a device with a queue, on each backend in turn.
 *
 * They run on cpu0, or on the device that $KTUNE_TEST_DEVICE names. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/support/status.h"
#undef fail /* cmocka has its own */

#include <cmocka.h>
#include <ktune/ktune.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) assert_string_equal((call) == KTUNE_OK ? "" : ktune_last_error(), "")
#define REFUSED(call, words)                                          \
    do {                                                              \
        if ((call) == KTUNE_OK || !strstr(ktune_last_error(), words)) \
            fail_msg("'%s' lacks '%s'", ktune_last_error(), words);   \
    } while (0)

/* A test's state is its backend's name. A GPU's own backend takes the place of "cpu". */
#define ON(test, backend)                               \
    {                                                   \
#test " on " backend, test, NULL, NULL, backend \
    }
#define ON_EACH(test) ON(test, "cpu"), ON(test, "opencl"), ON(test, "vulkan")

/* Skips the test where the backend is missing, which in CI is a failure. */
static inline ktune_device *open_test_device(void **state, ktune_options options)
{
    ktune_device *device;
    const char *name = getenv("KTUNE_TEST_DEVICE");
    options.size = sizeof options;
    options.backend = name && name[0] == 'g' && strcmp(*state, "cpu") == 0 ? "cuda" : *state;
    ktune_status status = ktune_open(name ? name : "cpu0", &options, &device);
    if (status == KTUNE_NOT_FOUND && !getenv("CI")) {
        print_message("%s\n", ktune_last_error());
        skip();
    }
    OK(status);
    return device;
}

/* For a struct with an open `device`, a `queue` and an array of `buffers`. */
#define EQUIP(bench, bytes)                                                   \
    OK(ktune_queue_create((bench).device, &(bench).queue));                   \
    for (size_t b = 0; b < sizeof(bench).buffers / sizeof(ktune_buffer); b++) \
    OK(ktune_buffer_create((bench).device, bytes, &(bench).buffers[b]))

#define close_bench(bench)                                       \
    close_all((bench)->device, (bench)->queue, (bench)->buffers, \
              sizeof(bench)->buffers / sizeof(ktune_buffer))
static inline void close_all(ktune_device *device, ktune_queue *queue, const ktune_buffer *buffers,
                             size_t count)
{
    ktune_queue_destroy(queue);
    for (size_t i = 0; i < count; i++)
        ktune_buffer_destroy(device, buffers[i]);
    ktune_close(device);
}
