#include "tuner/generate/flatten.h"

#include <string.h>
#include <yaml.h>

#include "tuner/generate/emit.h"
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parts.h"

static bool is_flat(const node *collection)
{
    for (size_t i = 0; i < collection->count; i++)
        if (collection->items[i]->kind != NODE_SCALAR || strlen(collection->items[i]->text) > 24)
            return false;
    return collection->kind == NODE_LIST || collection->count <= 4;
}

/* Gives the node's ID. A launch that has a file of its own is put in its place. */
static int add(yaml_document_t *document, const node *from, const char *key)
{
    if (from->kind == NODE_SCALAR && !strcmp(key, "launches"))
        from = document_read(from->where, node_path(from));
    if (from->kind == NODE_SCALAR)
        return yaml_document_add_scalar(document, NULL, (yaml_char_t *)from->text, -1,
                                        YAML_ANY_SCALAR_STYLE);
    bool is_map = from->kind == NODE_MAP, flows = is_flat(from) && strcmp(key, "launches") != 0;
    int id =
        is_map ? yaml_document_add_mapping(
                     document, NULL, flows ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE)
               : yaml_document_add_sequence(
                     document, NULL, flows ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    for (size_t i = 0; i < from->count; i++) {
        if (!is_map)
            yaml_document_append_sequence_item(document, id, add(document, from->items[i], key));
        else if (!is_one_of(from->keys[i]->text, "append base variants check_shapes stand_ins"))
            yaml_document_append_mapping_pair(document, id, add(document, from->keys[i], ""),
                                              add(document, from->items[i], from->keys[i]->text));
    }
    return id;
}

static const char *yaml_of(const node *map)
{
    text text;
    yaml_document_t document;
    yaml_emitter_t emitter;
    yaml_document_initialize(&document, NULL, NULL, NULL, true, true);
    add(&document, map, "");
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_file(&emitter, keep_begin(&text));
    yaml_emitter_set_width(&emitter, 100);
    bool is_written = yaml_emitter_dump(&emitter, &document);
    yaml_emitter_delete(&emitter);
    if (!is_written)
        input_reject(map->where, "it can't be written as YAML");
    return keep_end(&text);
}

static void print_variants(FILE *stream, const node *root, const node *variants)
{
    for (size_t i = 0; variants && i < node_length(variants, MAX_VARIANTS); i++) {
        const node *keys = variant_keys(root, node_item(variants, i));
        fprintf(stream, "{\"%s\", \"%s\", %s},\n", node_text(node_need(root, "kernel")),
                node_text(node_need(keys, "name")), c_string(yaml_of(keys)));
    }
}

void print_flat_manifests(FILE *stream, const char *path)
{
    const node *root = manifest_appended(document_read(NULL, path)),
               *types = node_get(root, "types");
    print_variants(stream, root, node_need(root, "variants"));
    for (size_t i = 0; types && i < node_length(types, MAX_PARAMS); i++)
        print_variants(stream, root, node_get(node_item(types, i), "variants"));
}
