/* Other tools' JSON files. */
#pragma once

#include <jansson.h>

#include "tuner/manifest/input.h"

/* Reads a file, gzipped or not, and gives it to `reader`, which may reject it. */
void json_read(const char *path, void (*reader)(void *state, json_t *root), void *state);

/* Reads a small file as one of the run's inputs, which workers get too. */
json_t *json_read_input(const char *path);

/* `fallback` if the object has no text under that key. */
const char *json_text(const json_t *object, const char *key, const char *fallback);

/* A number, a boolean as 0 or 1, or text, as it would be written in a manifest. */
const char *json_spell(const json_t *value);
