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
