/* Computes what a correct kernel leaves in a fixture's outputs, and the errors that it may have. */
#pragma once

#include "tuner/measure/fixture.h"

ktune_status expect_built_in(fixture *fixture);
ktune_status expect_users(fixture *fixture);

/* A judge with no reference takes over the outputs that have no `expect`. */
static inline bool is_compared(const kernel *kernel, const arg_spec *output)
{
    return output->check != CHECK_NONE &&
           (kernel->reference || !kernel->judge || fill_is_given(&output->expected));
}

/* False if the manifest states the expected result of every output that is compared. */
bool kernel_needs_reference(const kernel *kernel);

#define HOW_TO_FILL                                                                               \
    "give the inputs values that the kernel is meant for, as with 'fill: {random: [LOW, HIGH]}' " \
    "or 'fill: {file: PATH}'"
