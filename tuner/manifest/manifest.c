#include "tuner/manifest/manifest.h"

#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/manifest/linked.h"
#include "tuner/manifest/parts.h"

static const char *read_name(const node *name)
{
    for (const char *c = node_text(name); *c; c++)
        if ((unsigned char)*c < ' ' || c - name->text >= MAX_NAME - 1 ||
            (*c == ' ' && (c == name->text || !c[1])))
            input_reject(name->where,
                         "a kernel's name is one line of under %d bytes, with no space at its ends",
                         MAX_NAME);
    return name->text;
}

/* Gives the default, which is the first. */
static const node *read_words(const node *list, size_spec *size)
{
    size->word_count = node_length(list, MAX_PARAMS);
    const char **words = keep(size->word_count, sizeof *words);
    for (size_t i = 0; i < size->word_count; i++)
        words[i] = node_identifier(node_item(list, i));
    size->words = words;
    return keep_copy(&(node){.text = "0", .where = list->where}, sizeof(node));
}

/* `sizes` names them, perhaps with defaults. Without it, the first shape does. */
static void read_sizes(const node *root, kernel *kernel)
{
    const node *stated = node_get(root, "sizes"), *shapes = node_get(root, "shapes");
    const node *names = stated                            ? stated
                        : node_length(shapes, MAX_SHAPES) ? node_item(shapes, 0)
                                                          : NULL;
    if (!stated && names && is_spread(names))
        names = node_get(names, "spread");
    if (!stated && names && names->kind != NODE_MAP)
        input_reject(names->where, "with shapes in a file, list their names as in 'sizes: [m, n]'");
    bool is_map = names && names->kind == NODE_MAP;
    size_spec *sizes = keep(MAX_SIZES, sizeof *sizes);
    kernel->sizes = sizes;
    for (size_t i = 0; i < (is_map ? node_pairs(names, MAX_SIZES) : node_length(names, MAX_SIZES));
         i++) {
        const node *name = is_map ? names->keys[i] : node_item(names, i);
        size_spec size = {.name = node_identifier(name)};
        if (is_one_of(size.name, "weight dtype"))
            continue;
        const node *fallback = stated && is_map ? node_get(names, size.name) : NULL;
        size.is_flag = fallback && fallback->kind == NODE_MAP;
        if (size.is_flag && !kernel->path && node_get(fallback, "one_of"))
            fallback = read_words(node_get(fallback, "one_of"), &size);
        else if (size.is_flag)
            fallback = node_need(fallback, "flag");
        size.fallback = parse_expr(&(scope){.kernel = kernel}, fallback);
        sizes[kernel->size_count++] = size;
    }
}

static const expr *combine(expr_op op, const expr *a, const expr *b)
{
    expr node = {.op = op, .a = a, .b = b};
    expr_summarize(&node);
    return keep_copy(&node, sizeof node);
}

/* Every buffer is moved once, or twice if it is read and written. */
static const expr *count_bytes(const node *root, const kernel *kernel)
{
    expr *sum = NULL;
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = kernel->variants->args[i];
        if (!arg_is_buffer(arg))
            continue;
        if (arg->type)
            input_reject(root->where, "where a type depends on the shape, give 'bytes'");
        double each =
            dtypes[arg->declared.type].size * (1 + (arg->is_read && arg->declared.writable));
        const expr *bytes = combine(
            EXPR_MULTIPLY,
            keep_copy(&(expr){.constant = real_value(each), .weight = 1}, sizeof(expr)), arg->size);
        sum = (expr *)(sum ? combine(EXPR_ADD, sum, bytes) : bytes);
    }
    if (!sum || sum->weight > MAX_WEIGHT)
        input_reject(root->where, "the buffers' sizes are too long to add up; give 'bytes'");
    sum->text = "the sum of the buffers' sizes";
    sum->where = node_need(root, "args")->where;
    return sum;
}

static stand_in read_stand_in(scope *scope, const node *map)
{
    node_allow_keys(map, "peer if kernel dtype shape");
    const node *shape = node_need(map, "shape");
    size_t count = node_pairs(shape, MAX_SIZES);
    define_spec *sizes = keep(count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] =
            (define_spec){node_identifier(shape->keys[i]), parse_size_expr(scope, shape->items[i])};
    return (stand_in){.peer = node_identifier(node_need(map, "peer")),
                      .kernel = node_identifier(node_need(map, "kernel")),
                      .dtype = read_type(node_need(map, "dtype"), NULL),
                      .condition = parse_size_expr(scope, node_get(map, "if")),
                      .sizes = sizes,
                      .size_count = count};
}

static void read_formulas(const node *root, kernel *kernel)
{
    scope scope = {.kernel = kernel,
                   .variant = &kernel->variants[0],
                   .defines = node_get(root, "defines"),
                   .has_device = true};
    const node *list = node_get(root, "rules");
    kernel->rule_count = node_length(list, MAX_CONSTRAINTS);
    const expr **rules = keep(kernel->rule_count, sizeof(expr *));
    for (size_t i = 0; i < kernel->rule_count; i++)
        rules[i] = parse_size_expr(&scope, node_item(list, i));
    kernel->rules = rules;
    list = node_get(root, "stand_ins");
    kernel->stand_in_count = node_length(list, MAX_VARIANTS);
    stand_in *stand_ins = keep(kernel->stand_in_count, sizeof *stand_ins);
    for (size_t i = 0; i < kernel->stand_in_count; i++)
        stand_ins[i] = read_stand_in(&scope, node_item(list, i));
    kernel->stand_ins = stand_ins;
    kernel->flops = parse_size_expr(&scope, node_get(root, "flops"));
    kernel->bytes = parse_size_expr(&scope, node_get(root, "bytes"));
    kernel->bytes = kernel->bytes ? kernel->bytes : count_bytes(root, kernel);
    kernel->tolerance = read_tolerance(&scope, node_get(root, "tolerance"));
}

/* Gives a built-in kernel's code for the host. */
static const char *read_reference(const node *root, manifest *manifest)
{
    kernel *kernel = &manifest->kernel;
    const node *map = node_get(root, "reference");
    if (kernel->path)
        read_users_functions(root, kernel);
    if (!map || kernel->path)
        return NULL;
    node_allow_keys(map, "source entry on_device");
    manifest->host_reference = node_identifier(node_need(map, "entry"));
    if (node_get(map, "on_device")) {
        variant on_device = read_variant(kernel, variant_keys(root, node_get(map, "on_device")));
        kernel->reference = keep_copy(&on_device, sizeof on_device);
    }
    return linked_sources(node_need(map, "source"));
}

static variant *read_variants(const node *root, kernel *kernel)
{
    const node *list = node_get(root, "variants");
    size_t count = list ? node_length(list, MAX_VARIANTS) : 1;
    variant *variants = keep(count, sizeof *variants);
    kernel->variants = variants;
    for (size_t i = 0; i < count; i++) {
        const node *keys = variant_keys(root, list ? node_item(list, i) : NULL);
        if (!suits_types(keys))
            continue;
        variant variant = read_variant(kernel, keys);
        if (list && variant_find(kernel, variant.name))
            input_reject(node_item(list, i)->where, "two variants are named '%s'", variant.name);
        variants[kernel->variant_count++] = variant;
    }
    count = kernel->variant_count;
    for (size_t i = kernel->arg_count; count > 0 && i-- > 0;)
        kernel->dtype = variants[0].args[i]->declared.writable ? variants[0].args[i]->declared.type
                                                               : kernel->dtype;
    if (kernel->dtype && node_get(root, "types"))
        kernel->dtype = read_aliased_type(node_get(root, "defines"),
                                          node_item(node_get(root, "types"), 0)->keys[0], NULL);
    if (!kernel->dtype)
        input_reject(count ? node_need(root, "args")->where : root->where,
                     "there must be a variant, and a buffer with the access 'out' or 'inout'");
    return variants;
}

static const shape *plain_shapes(const shape_list *list, size_t *out_count)
{
    shape *shapes = keep(list->count, sizeof *shapes);
    for (size_t i = 0; i < list->count; i++)
        shapes[i] = list->items[i].shape;
    *out_count = list->count;
    return shapes;
}

const manifest *manifest_read(const node *root, bool built_in)
{
    node_allow_keys(
        root, "kernel sizes shapes check_shapes rules args reference inputs judge flops bytes "
              "tolerance variants types stand_ins append " VARIANT_KEYS);
    if (!built_in &&
        (node_get(root, "types") || node_get(root, "stand_ins") || node_get(root, "append")))
        input_reject(root->where, "'types', 'stand_ins' and 'append' are for built-in kernels");
    root = spell_out_args(root);
    manifest *manifest = keep(1, sizeof *manifest);
    kernel *kernel = &manifest->kernel;
    kernel->name = read_name(node_need(root, "kernel"));
    kernel->path = built_in ? NULL : root->file;
    kernel->arg_count = node_length(node_need(root, "args"), MAX_ARGS);
    read_sizes(root, kernel);
    variant *variants = read_variants(root, kernel);
    read_formulas(root, kernel);
    const char *reference_code = read_reference(root, manifest);
    for (size_t i = 0; i < kernel->variant_count; i++)
        fingerprint(kernel, &variants[i], reference_code);

    shape_list edges = {0};
    read_shapes(kernel, node_get(root, "shapes"), &manifest->shapes);
    read_shapes(kernel, node_get(root, "check_shapes"), &edges);
    listed_shape defaults = {shape_unset(), 1, 0};
    if (manifest->shapes.count == 0 && shape_complete(kernel, &defaults.shape) == KTUNE_OK)
        shape_list_add(&manifest->shapes, root->where, &defaults);
    kernel->check_shapes =
        plain_shapes(edges.count ? &edges : &manifest->shapes, &kernel->check_shape_count);
    return manifest;
}
