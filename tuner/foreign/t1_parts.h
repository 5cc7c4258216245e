/* What the parts of the T1 translation share. */
#pragma once

#include "tuner/foreign/json.h"
#include "tuner/manifest/document.h"

/* A value in the file, which may be absent, with the keys that lead to it. */
typedef struct spot {
    json_t *json;
    const char *file, *path;
} spot;

spot spot_key(spot parent, const char *key);
spot spot_item(spot parent, size_t index);

/* FILE: KEY.KEY[INDEX] */
const char *spot_where(spot spot);

/* Of a list, or 0 if the value is absent. */
size_t spot_length(spot list);

/* Rejects a value that is not one of the words. `fallback` is for an absent one, unless it is NULL.
 */
const char *spot_word(spot spot, const char *words, const char *fallback);

/* These add to a map under a key, or to a list for NULL. What they add cites the spot. */
node *put_parent(node *parent, const char *key, node_kind kind, spot spot);
void put_text(node *parent, const char *key, const char *text, spot spot);

/* An expression of the file's, in a manifest's names. `params` is the manifest's map of them. */
const char *t1_expression(const node *params, spot written);

/* In t1_arguments.c. */
void translate_arguments(node *manifest, spot kernel, bool is_cuda);
