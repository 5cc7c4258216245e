#include "tuner/foreign/t1_parts.h"

#include <string.h>

#include "tuner/manifest/input.h"
#include "tuner/support/memory.h"

spot spot_key(spot parent, const char *key)
{
    if (parent.json && !json_is_object(parent.json))
        input_reject(spot_where(parent), "an object is expected here");
    json_t *json = json_object_get(parent.json, key);
    return (spot){json_is_null(json) ? NULL : json, parent.file,
                  keep_format("%s%s%s", parent.path, parent.path[0] ? "." : "", key)};
}

spot spot_item(spot parent, size_t index)
{
    return (spot){json_array_get(parent.json, index), parent.file,
                  keep_format("%s[%zu]", parent.path, index)};
}

const char *spot_where(spot spot)
{
    return keep_format("%s%s%s", spot.file, spot.path[0] ? ": " : "", spot.path);
}

size_t spot_length(spot list)
{
    if (list.json && !json_is_array(list.json))
        input_reject(spot_where(list), "a list is expected here");
    return json_array_size(list.json);
}

const char *spot_word(spot spot, const char *words, const char *fallback)
{
    const char *word = spot.json || !fallback ? json_spell(spot.json) : fallback;
    if (!is_one_of(word, words))
        input_reject(spot_where(spot), "ktune cannot take '%s' here; it takes %s", word, words);
    return word;
}

static node *make_node(node_kind kind, const char *text, spot spot)
{
    return keep_copy(&(node){kind, text, spot.file, spot_where(spot)}, sizeof(node));
}

node *put_parent(node *parent, const char *key, node_kind kind, spot spot)
{
    node *child = make_node(kind, NULL, spot);
    if (parent)
        node_add(parent, key ? make_node(NODE_SCALAR, key, spot) : NULL, child);
    return child;
}

void put_text(node *parent, const char *key, const char *text, spot spot)
{
    put_parent(parent, key, NODE_SCALAR, spot)->text = text;
}

static const char *replace(const char *original, const char *old, const char *new)
{
    text replaced;
    FILE *stream = keep_begin(&replaced);
    for (const char *at; (at = strstr(original, old)); original = at + strlen(old))
        fprintf(stream, "%.*s%s", (int)(at - original), original, new);
    fputs(original, stream);
    return keep_end(&replaced);
}

/* In T1, ProblemSize[i] is a size, and max(NAME) is the greatest value of a parameter. */
const char *t1_expression(const node *params, spot written)
{
    const char *text = json_spell(written.json);
    for (int axis = 0; axis < 10; axis++)
        text = replace(text, keep_format("ProblemSize[%d]", axis), keep_format("size%d", axis));
    for (size_t i = 0; i < params->count; i++)
        if (params->items[i]->kind == NODE_SCALAR)
            text = replace(text, keep_format("max(%s)", params->keys[i]->text),
                           keep_format("max(%s)", params->items[i]->text));
    return text;
}
