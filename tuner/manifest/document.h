/* A YAML document as a tree that knows where each node was written. Anchors and merge keys are
 * resolved. The accessors reject a node of the wrong kind, and take NULL for an absent one. */
#pragma once

#include "tuner/manifest/input.h"

typedef enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAP } node_kind;

typedef struct node {
    node_kind kind;
    const char *text; /* of a scalar; empty for null */
    const char *file, *where;
    size_t count; /* items, or pairs */
    const struct node **items, **keys;
} node;

const node *document_read(const char *where, const char *path);

/* NULL if the key is absent or has no value. */
const node *node_get(const node *map, const char *key);
const node *node_need(const node *map, const char *key);
void node_allow_keys(const node *map, const char *keys);

const char *node_text(const node *scalar);
int64_t node_integer(const node *scalar, int64_t least, int64_t most);
bool node_flag(const node *scalar);
const char *node_path(const node *scalar);
const char *node_identifier(const node *scalar);

/* A node that is no list counts as a list of itself. */
size_t node_length(const node *list, size_t most);
const node *node_item(const node *list, size_t index);
size_t node_pairs(const node *map, size_t most);

/* For a document that is built and not read. `key` is NULL in a list. */
void node_add(node *parent, const node *key, const node *item);

/* The pairs of both maps, or the items of both lists. Of two equal keys, `over`'s value wins. */
const node *node_merge(const node *under, const node *over);
/* The map, which may be NULL, with one more pair. Errors about it point to `place`. */
const node *node_with(const node *map, const node *place, const char *key, const node *item);
