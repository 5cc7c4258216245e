/* A scheduler hides the GPUs of other jobs with variables such as CUDA_VISIBLE_DEVICES, which only
 * some drivers obey. A card that is hidden from its vendor's own API is hidden from every one. */
#pragma once

#include "backends/backend.h"

/* Removes the hidden targets, and says so in the list's complaint. */
void masks_apply(target_list *targets);
