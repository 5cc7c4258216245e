/* The short forms in a built-in kernel's lists of types and variants. */
#include <string.h>

#include "backends/support/text.h"
#include "tuner/manifest/parts.h"

static node *text_at(const node *place, const char *text)
{
    return keep_copy(&(node){.text = text, .file = place->file, .where = place->where},
                     sizeof(node));
}

static node *list_at(const node *place)
{
    node *list = text_at(place, NULL);
    list->kind = NODE_LIST;
    return list;
}

/* As kernels/common/cpu/isa.yaml names them, best first. */
static const char *const isas[][2] = {
    {"avx512", "AVX512"}, {"avx2", "AVX2"}, {"neon", "NEON"}, {"portable", "PORTABLE"}};

static const node *for_isa(const node *entry, size_t isa)
{
    const node *map = entry->kind == NODE_MAP ? entry : node_with(NULL, entry, "base", entry);
    const char *ending = node_text(node_get(map, "name")), *name = isas[isa][0];
    if (isa + 1 < COUNT_OF(isas))
        map = node_with(map, entry, "requires", text_at(entry, name));
    map = node_with(map, entry, "defines",
                    node_with(NULL, entry, "ISA", text_at(entry, isas[isa][1])));
    return node_with(map, entry, "name",
                     text_at(entry, ending ? keep_format("%s_%s", name, ending) : name));
}

static const node *with_each_isa(const node *map)
{
    const node *given = node_get(map, "variants");
    node *variants = list_at(map);
    for (size_t i = 0; i < node_length(given, MAX_VARIANTS); i++) {
        const node *item = node_item(given, i);
        const node *each = item->kind == NODE_MAP ? node_get(item, "per_isa") : NULL;
        if (!each)
            node_add(variants, NULL, item);
        for (size_t j = 0, count = node_length(each, MAX_VARIANTS); j < COUNT_OF(isas) * count; j++)
            node_add(variants, NULL, for_isa(node_item(each, j % count), j / count));
    }
    return given ? node_with(map, given, "variants", variants) : map;
}

static const node *for_type(const node *entry, const node *type)
{
    const node *own = node_with(entry, entry->keys[0], entry->keys[0]->text, type);
    for (size_t i = 1; i < entry->count; i++) {
        const char *word = entry->items[i]->text;
        if (word && !strcmp(word, entry->keys[0]->text))
            own->items[i] = type;
        else if (word && !strcmp(word, "AT_LEAST_F32"))
            own->items[i] = strcmp(type->text, "f64") ? text_at(type, "f32") : type;
    }
    return with_each_isa(own);
}

const node *spell_out_lists(const node *root)
{
    const node *given = node_get(root, "types");
    node *types = list_at(root);
    for (size_t i = 0; i < node_length(given, MAX_PARAMS); i++) {
        const node *entry = node_item(given, i);
        for (size_t j = 0; j < node_length(entry->items[0], MAX_PARAMS); j++)
            node_add(types, NULL, for_type(entry, node_item(entry->items[0], j)));
    }
    return with_each_isa(given ? node_with(root, given, "types", types) : root);
}
