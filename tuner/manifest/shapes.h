/* Lists of shapes, in YAML or in a CSV file. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/manifest/document.h"
#include "tuner/support/cache_state.h"

enum { MAX_SHAPES = 100000 };

typedef struct listed_shape {
    shape shape;
    double weight;
    ktune_dtype dtype; /* 0 unless its row names one */
    cache_state cache;
} listed_shape;

typedef struct shape_list {
    listed_shape *items;
    size_t count;
} shape_list;

void shape_list_add(shape_list *list, const char *where, const listed_shape *shape);

/* Adds the shapes of a list of maps, in which a scalar names a CSV file. */
void read_shapes(const kernel *kernel, const node *list, shape_list *shapes);

/* In shapes_spread.c. */
/* Every spread that is read from now on has other shapes, for each seed but 0. */
void spread_anew(uint64_t seed);
bool is_spread(const node *item);
void read_shapes_spread(const kernel *kernel, const node *map, shape_list *shapes);

/* In shapes_csv.c. */
void read_shapes_csv(const kernel *kernel, const char *where, const char *path, shape_list *shapes);

/* Sets a shape's weight or dtype, and says whether `key` was one of the two. */
bool read_shape_extra(const char *where, const char *key, const char *text, listed_shape *shape);
