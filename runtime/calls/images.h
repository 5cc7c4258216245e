/* What the calls on images of [n, c, h, w] share. Messages begin with the operation. */
#pragma once

#include "ktune/ktune.h"

enum { RANK = 4, HEIGHT = 2, WIDTH = 3 };
enum { ROW_MAJOR = 1, CHANNELS_LAST = 2 };

ktune_status check_images(const char *operation, const char *name, const ktune_tensor *tensor);

/* Gives a bit for each layout that the tensor has. With one channel or one pixel it has both. */
ktune_status find_layouts(const char *operation, const char *name, const ktune_tensor *tensor,
                          unsigned *out_layouts);

/* Checks a pad, a stride or the like, and gives a 0 its default. */
ktune_status settle(const char *operation, const char *name, int64_t *field, int64_t fallback);
