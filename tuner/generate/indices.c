#include "tuner/generate/indices.h"

#include <ctype.h>
#include <string.h>

#include "tuner/manifest/manifest.h"

typedef struct header {
    FILE *stream;
    const char *path, *prefix;
    struct {
        const char *name;
        size_t index;
    } args[4 * MAX_ARGS]; /* those that are written */
    size_t arg_count;
} header;

static void put_constant(const header *header, const char *name, size_t value)
{
    char *whole = keep_format("%s_%s", header->prefix, name);
    for (char *c = whole; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    fprintf(header->stream, "    %s = %zu,\n", whole, value);
}

static void put_sizes(const header *header, const kernel *kernel)
{
    for (const size_spec *size = kernel->sizes; size < kernel->sizes + kernel->size_count; size++) {
        put_constant(header, keep_format("size_%s", size->name), (size_t)(size - kernel->sizes));
        for (size_t i = 0; i < size->word_count; i++)
            put_constant(header, keep_format("%s_%s", size->name, size->words[i]), i);
    }
    put_constant(header, "size_count", kernel->size_count);
    size_t buffers = 0;
    for (size_t i = 0; i < kernel->arg_count; i++)
        buffers += arg_is_buffer(kernel->variants->args[i]);
    put_constant(header, "buffer_count", buffers);
}

static void put_arg(header *header, const char *name, size_t index)
{
    for (size_t i = 0; i < header->arg_count; i++) {
        if (strcmp(header->args[i].name, name) != 0)
            continue;
        if (header->args[i].index != index)
            input_reject(header->path, "two variants have '%s' in different places; rename one",
                         name);
        return;
    }
    if (header->arg_count == COUNT_OF(header->args))
        input_reject(header->path, "its C variants have too many arguments");
    header->args[header->arg_count].name = name;
    header->args[header->arg_count++].index = index;
    put_constant(header, name, index);
}

void print_indices(FILE *stream, const char *path)
{
    header header = {stream, path, keep_copy(basename(path), strcspn(basename(path), "."))};
    const node *root = document_read(NULL, path), *defines = node_get(root, "defines"), *instance;
    fprintf(stream, "#pragma once\n\nenum {\n");
    for (size_t i = 0; (instance = manifest_instance(root, i)); i++) {
        const kernel *kernel = &manifest_read(instance, true)->kernel;
        if (i == 0)
            put_sizes(&header, kernel);
        for (const variant *variant = kernel->variants;
             variant < kernel->variants + kernel->variant_count; variant++) {
            bool is_in_c = variant->launches[0].language >= LANGUAGE_HOST;
            for (size_t a = 0; a < (is_in_c ? variant->arg_count : kernel->arg_count); a++)
                put_arg(&header, variant->args[a]->declared.name, a);
        }
    }
    for (size_t i = 0; i < node_pairs(defines, MAX_CONSTANTS); i++)
        if (!node_text(defines->items[i])[strspn(defines->items[i]->text, "0123456789")])
            put_constant(&header, defines->keys[i]->text,
                         (size_t)node_integer(defines->items[i], 0, INT32_MAX));
    fputs("};\n", stream);
}
