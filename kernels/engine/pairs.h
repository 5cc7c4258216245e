/* Shapes and configs, and their text: NAME=VALUE pairs with spaces between. */
#pragma once

#include "kernels/engine/kernel.h"

shape shape_unset(void);

/* The index of a size, or NOT_SET. */
int size_named(const kernel *kernel, const char *name, size_t length);

/* False unless the size of that name takes words. One that is none of them gives NOT_SET. */
bool size_read_word(const kernel *kernel, const char *name, size_t name_length, const char *word,
                    size_t length, int64_t *out_size);
ktune_status shape_set(const kernel *kernel, shape *shape, const char *name, size_t length,
                       int64_t size);

/* Fills in the defaults, and checks the kernel's rules. */
ktune_status shape_complete(const kernel *kernel, shape *shape);

/* Commas may part the pairs too. */
ktune_status shape_parse(const kernel *kernel, const char *text, shape *out_shape);

/* Leaves out the sizes that have their default. */
void shape_format(const kernel *kernel, const shape *shape, char text[MAX_PAIRS_TEXT]);

/* 0 for equal shapes. A factor of two in one size counts 1, and another layout 4. */
double shape_distance(const kernel *kernel, const shape *a, const shape *b);

/* A space or a percent sign in a value is written %20 or %25. */
void config_format(const variant *variant, const config *config, char text[MAX_PAIRS_TEXT]);
bool config_parse(const variant *variant, const char *text, config *out_config);
