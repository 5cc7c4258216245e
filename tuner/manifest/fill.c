#include "tuner/manifest/fill.h"

#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "backends/support/hash.h"
#include "kernels/engine/pairs.h"

/* The length of "{NAME}" if the text begins so, and else 0. */
static size_t size_in_braces(const char *text)
{
    size_t length = *text == '{';
    while (length && (isalnum((unsigned char)text[length]) || text[length] == '_'))
        length++;
    return length > 1 && text[length] == '}' ? length + 1 : 0;
}

static const expr *parse_indexed(const scope *outer, const node *scalar)
{
    return parse_size_expr(&(scope){.kernel = outer->kernel,
                                    .variant = outer->variant,
                                    .defines = outer->defines,
                                    .has_index = true},
                           scalar);
}

/* A worker asks what the tuner found, since its machine may have other files. */
static const char *list_matches(const char *path)
{
    const char *key = keep_format("\nmatches of %s", path), *pattern = "", *list = "";
    if (input_find(key))
        return input_find(key)->data;
    for (const char *c = path; *c; c += size_in_braces(c) ? size_in_braces(c) : 1)
        pattern = size_in_braces(c) && c >= basename(path)
                      ? keep_format("%s[0-9]*", pattern)
                      : keep_format("%s%s%.*s", pattern, strchr("*?[\\", *c) ? "\\" : "",
                                    size_in_braces(c) ? (int)size_in_braces(c) : 1, c);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        list = keep_format("%s%s\n", list, found.gl_pathv[i]);
    globfree(&found);
    input_add(key, list, strlen(list));
    return list;
}

static void read_files(const kernel *kernel, const node *file, fill_spec *spec)
{
    spec->file = node_path(file);
    bool names_size = false;
    for (const char *c = basename(spec->file); *c; c++)
        names_size |=
            size_in_braces(c) && size_named(kernel, c + 1, size_in_braces(c) - 2) != NOT_SET;
    if (!names_size) {
        spec->file_hash = input_hash(file->where, spec->file);
        return;
    }
    char *rest = keep_format("%s", list_matches(spec->file));
    size_t count = 0;
    for (const char *c = rest; *c; c++)
        count += *c == '\n';
    data_file *files = keep(count, sizeof *files);
    for (char *path; spec->file_count < count && (path = strtok_r(rest, "\n", &rest));
         spec->file_count++) {
        files[spec->file_count] = (data_file){path, input_hash(file->where, path)};
        spec->file_hash =
            hash_number(hash_text(spec->file_hash, basename(path)), files[spec->file_count].hash);
    }
    if (count == 0)
        input_reject(file->where, "no file has a name like %s", spec->file);
    spec->files = files;
}

fill_spec read_fill(scope *scope, const node *fill)
{
    fill_spec spec = {0};
    const node *file = NULL;
    if (!fill)
        return spec;
    if (fill->kind == NODE_MAP) {
        node_allow_keys(fill, "file random each");
        const node *range = node_get(fill, "random"), *each = node_get(fill, "each");
        file = node_get(fill, "file");
        if (!!file + !!range + !!each != 1 || (range && node_length(range, 2) != 2))
            input_reject(fill->where, "a fill is a value, {file: PATH}, {random: [LOW, HIGH]} or "
                                      "{each: EXPRESSION}");
        spec.is_indexed = each != NULL;
        spec.value =
            range ? parse_size_expr(scope, node_item(range, 0)) : parse_indexed(scope, each);
        spec.end = range ? parse_size_expr(scope, node_item(range, 1)) : NULL;
    } else if (is_one_of(strrchr(keep_format(".%s", node_text(fill)), '.'),
                         ".npy .bin .raw .dat")) {
        file = fill;
    } else if (strcmp(fill->text, "inputs") == 0 &&
               size_named(scope->kernel, "inputs", strlen("inputs")) == NOT_SET &&
               !node_get(scope->defines, "inputs")) {
        spec.is_by_function = true;
    } else if (strcmp(fill->text, "random") != 0) {
        spec.value = parse_size_expr(scope, fill);
    }
    if (file)
        read_files(scope->kernel, file, &spec);
    return spec;
}

ktune_status fill_find_file(const fill_spec *fill, const kernel *kernel, const value *slots,
                            data_file *out_file)
{
    *out_file = (data_file){fill->file, fill->file_hash};
    if (!fill->files)
        return KTUNE_OK;
    char name[NAME_MAX + 1] = "";
    for (const char *c = basename(fill->file); *c; c++) {
        size_t length = size_in_braces(c);
        int size = length ? size_named(kernel, c + 1, length - 2) : NOT_SET;
        if (size == NOT_SET) {
            text_append(name, sizeof name, "%c", *c);
        } else {
            text_append(name, sizeof name, "%" PRId64, slots[SLOT_SIZES + size].integer);
            c += length - 1;
        }
    }
    for (size_t i = 0; i < fill->file_count; i++) {
        *out_file = fill->files[i];
        if (strcmp(basename(out_file->path), name) == 0)
            return KTUNE_OK;
    }
    return fail(KTUNE_INVALID, "%s: there is no %s, which this shape needs", fill->file, name);
}
