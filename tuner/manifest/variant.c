/* Reads one variant: its parameters, constraints, arguments and launches. */
#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/parts.h"
#include "tuner/manifest/values.h"

const node *inherit(const node *base, const node *own)
{
    node *merged = keep_copy(node_merge(base, own), sizeof(node));
    for (size_t i = 0; i < merged->count; i++) {
        const char *key = merged->keys[i]->text;
        if (is_one_of(key, "params default untuned specialize defines constraints requires "
                           "args sizes rules") &&
            node_get(base, key) && node_get(own, key))
            merged->items[i] = node_merge(node_get(base, key), node_get(own, key));
    }
    return merged;
}

static const node *map_or_file(const node *entry)
{
    return entry->kind == NODE_SCALAR ? document_read(entry->where, node_path(entry)) : entry;
}

/* A variant's keys, from its own file if it has one, and from its bases. */
static const node *gather(const node *entry, int depth)
{
    if (depth > 8)
        input_reject(entry->where, "'base' leads in a circle, or over 8 deep");
    const node *map = map_or_file(entry);
    node_allow_keys(map, "name base args when by_default library " VARIANT_KEYS);
    const node *bases = node_get(map, "base"), *inherited = NULL;
    for (size_t i = 0; i < node_length(bases, MAX_LAUNCHES); i++)
        inherited = inherit(inherited, gather(node_item(bases, i), depth + 1));
    return inherit(inherited, spell_out_args(map));
}

static size_t find_value(const param_spec *param, size_t count, value sought)
{
    size_t index = 0;
    while (index < count && !value_equal(param->values[index], sought))
        index++;
    return index;
}

static param_spec read_param(const node *name, const node *list, const node *map)
{
    param_spec param = {.name = node_identifier(name), .constant_id = NOT_SET};
    size_t count;
    value *values = (value *)parse_values(list, &count);
    param.values = values;
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == VALUE_TEXT &&
            (strlen(values[i].text) > 60 || strpbrk(values[i].text, "\n\r\t")))
            input_reject(list->where, "a value is one line of at most 60 characters");
        if (find_value(&param, param.value_count, values[i]) == param.value_count)
            values[param.value_count++] = values[i];
    }
    const node *chosen = node_get(node_get(map, "default"), param.name),
               *id = node_get(node_get(map, "specialize"), param.name);
    if (chosen)
        param.default_index = find_value(&param, param.value_count, *parse_values(chosen, &count));
    if (param.default_index == param.value_count)
        input_reject(chosen ? chosen->where : list->where,
                     "the default of '%s' is not among its values", param.name);
    if (id)
        param.constant_id = (int32_t)node_integer(id, 0, INT32_MAX);
    return param;
}

static void read_params(const kernel *kernel, const node *map, variant *variant)
{
    const node *lists = node_get(map, "params"), *defines = node_get(map, "defines");
    variant->param_count = node_pairs(lists, MAX_PARAMS);
    param_spec *params = keep(variant->param_count, sizeof *params);
    char names[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < variant->param_count; i++) {
        params[i] = read_param(lists->keys[i], lists->items[i], map);
        if (size_named(kernel, params[i].name, strlen(params[i].name)) != NOT_SET ||
            node_get(defines, params[i].name))
            input_reject(lists->keys[i]->where, "'%s' is a size or a define already",
                         params[i].name);
        text_append(names, sizeof names, "%s ", params[i].name);
    }
    node_allow_keys(node_get(map, "default"), names);
    node_allow_keys(node_get(map, "untuned"), names);
    variant->params = params;
}

static void read_untuned(scope *scope, const node *keys, variant *variant)
{
    const node *map = node_get(keys, "untuned"), *condition = node_get(keys, "by_default");
    param_spec *params = (param_spec *)variant->params;
    if ((map || condition) && scope->kernel->path)
        input_reject((map ? map : condition)->where,
                     "only a built-in kernel has '%s'; give a 'default'",
                     map ? "untuned" : "by_default");
    variant->by_default = parse_expr(scope, condition);
    for (param_spec *param = params; param < params + scope->variant->param_count; param++)
        if (node_get(map, param->name))
            param->untuned = parse_expr(scope, node_get(map, param->name));
}

static uint32_t read_features(const node *list)
{
    uint32_t features = 0;
    for (size_t i = 0; i < node_length(list, MAX_PARAMS); i++) {
        const node *name = node_item(list, i);
        char known[MAX_NAME] = "";
        feature found = 0;
        for (; found < FEATURE_COUNT && strcmp(feature_names[found], node_text(name)) != 0; found++)
            text_append(known, sizeof known, " %s", feature_names[found]);
        if (found == FEATURE_COUNT)
            input_reject(name->where, "unknown feature '%s'; there are%s", name->text, known);
        features |= FEATURE_BIT(found);
    }
    return features;
}

static uint8_t find_buffer(const variant *variant, const char *name, const char *where)
{
    for (size_t i = 0; i < variant->arg_count; i++)
        if (variant->args[i]->declared.kind == ARG_BUFFER &&
            strcmp(variant->args[i]->declared.name, name) == 0)
            return (uint8_t)i;
    input_reject(where, "there is no buffer '%s'", name);
}

static void read_args(scope *scope, const node *map, variant *variant)
{
    const node *list = node_merge(scope->args, node_get(map, "workspace"));
    size_t passed = node_length(scope->args, MAX_ARGS), maps = 0;
    variant->arg_count = node_length(list, MAX_ARGS);
    arg_spec *args = keep(variant->arg_count, sizeof *args);
    for (size_t i = 0; i < variant->arg_count; i++) {
        const node *item = node_item(list, i);
        args[i] = read_arg(scope, item,
                           i < scope->kernel->arg_count ? OWNER_KERNEL
                           : i < passed                 ? OWNER_VARIANT
                                                        : OWNER_WORKSPACE);
        for (size_t j = 0; j < i; j++)
            if (strcmp(args[j].declared.name, args[i].declared.name) == 0)
                input_reject(item->where, "two arguments are named '%s'", args[i].declared.name);
        if (args[i].map && ++maps > MAX_TENSOR_MAPS)
            input_reject(item->where, "there are over %d tensor maps or images", MAX_TENSOR_MAPS);
    }
    const arg_spec **each = keep(variant->arg_count, sizeof(arg_spec *));
    for (size_t i = 0; i < variant->arg_count; i++)
        each[i] = &args[i];
    variant->args = each;
    for (size_t i = 0; i < variant->arg_count; i++)
        if (args[i].map_of)
            args[i].mapped_arg = find_buffer(variant, args[i].map_of, node_item(list, i)->where);
}

static void read_rounds(scope *scope, const node *map, variant *variant)
{
    const node *swap = node_get(map, "swap");
    variant->repeat = parse_expr(scope, node_get(map, "repeat"));
    variant->swaps = swap != NULL;
    if (variant->repeat && !scope->kernel->path)
        input_reject(variant->repeat->where, "a built-in kernel has no 'repeat'");
    if (swap && (!variant->repeat || node_length(swap, 2) != 2))
        input_reject(swap->where, "'swap' names two buffers, and needs 'repeat'");
    for (size_t i = 0; swap && i < 2; i++) {
        const node *name = node_item(swap, i);
        variant->swapped[i] = find_buffer(variant, node_text(name), name->where);
        if (!variant->args[variant->swapped[i]]->declared.writable ||
            (i == 1 && variant->swapped[0] == variant->swapped[1]))
            input_reject(
                name->where,
                "'swap' takes two buffers that may be written; '%s' is an input, or named twice",
                name->text);
    }
    for (size_t i = 0; i < variant->arg_count && !variant->repeat; i++)
        if (variant->args[i]->step && i >= scope->kernel->arg_count)
            input_reject(variant->args[i]->step->where, "a 'step' needs 'repeat'");
}

/* A portable kernel needs the features that its arguments' types imply. */
static uint32_t implied_features(const variant *variant, const launch_spec *launch)
{
    uint32_t features = 0;
    for (size_t i = 0; launch->language == LANGUAGE_PORTABLE && i < launch->arg_count; i++) {
        ktune_dtype type = variant->args[launch->args[i]]->declared.type;
        if (variant->args[launch->args[i]]->type)
            features |= FEATURE_BIT(FEATURE_NARROW_STORAGE);
        else if (dtypes[type].size != 4)
            features |= FEATURE_BIT(dtypes[type].size < 4 ? FEATURE_NARROW_STORAGE
                                    : type == KTUNE_F64   ? FEATURE_F64
                                                          : FEATURE_I64);
    }
    return features;
}

static void read_launches(scope *scope, const node *map, variant *variant)
{
    const node *list = node_get(map, "launches"), *ids = node_get(map, "specialize");
    variant->launch_count = list ? node_length(list, MAX_LAUNCHES) : 1;
    if (variant->launch_count == 0)
        input_reject(map->where, "there are no launches");
    launch_spec *launches = keep(variant->launch_count, sizeof *launches);
    for (size_t i = 0; i < variant->launch_count; i++) {
        const node *keys = map;
        if (list) {
            const node *own = map_or_file(node_item(list, i));
            node_allow_keys(own, LAUNCH_KEYS);
            /* A launch shares the variant's source and options, but not its grid or its memory. */
            node *shared = keep_copy(node_merge(map, map), sizeof(node));
            for (size_t k = 0; k < shared->count; k++)
                if (is_one_of(shared->keys[k]->text, "workgroup groups shared dynamic_shared pass"))
                    shared->items[k] = keep_copy(&(node){.text = ""}, sizeof(node));
            keys = node_merge(shared, own);
        }
        launches[i] = read_launch(scope, keys, !scope->kernel->path);
        variant->features |= implied_features(variant, &launches[i]);
        if (ids && launches[i].language != LANGUAGE_GLSL && launches[i].language != LANGUAGE_SPIRV)
            input_reject(ids->where, "only a Vulkan shader has specialization constants");
    }
    variant->launches = launches;
}

/* A product of groups has an axis for each factor, and ceil(n / TILE) stands for n / TILE. */
static void add_tile_axes(variant *variant, size_t *count, const expr *groups, const expr *whole)
{
    if (groups->op == EXPR_MULTIPLY && *count + 2 <= MAX_TILE_AXES / 2) {
        add_tile_axes(variant, count, groups->a, whole);
        add_tile_axes(variant, count, groups->b, whole);
    } else if (*count < MAX_TILE_AXES) {
        expr *axis = keep_copy(groups->op == EXPR_CEIL ? groups->a : groups, sizeof(expr));
        axis->text = whole->text;
        axis->where = whole->where;
        variant->tiles[(*count)++] = axis;
    }
}

static void read_tiles(scope *scope, const node *map, variant *variant)
{
    const node *list = node_get(map, "tiles");
    const expr *const *groups = variant->launches[0].groups;
    variant->slices = parse_expr(scope, node_get(map, "slices"));
    variant->sliced_tiles = parse_expr(scope, node_get(map, "sliced_tiles"));
    for (size_t i = 0; i < node_length(list, MAX_TILE_AXES); i++)
        variant->tiles[i] = parse_expr(scope, node_item(list, i));
    for (size_t axis = 0, count = 0; !list && axis < 3 && groups[axis]; axis++)
        add_tile_axes(variant, &count, groups[axis], groups[axis]);
}

const node *variant_keys(const node *manifest, const node *entry)
{
    const node *own = entry ? gather(entry, 0) : NULL;
    if (own)
        node_need(own, "name");
    return own ? inherit(manifest, own) : manifest;
}

/* A built-in kernel's may be a pair of what it needs, in words, and the expression. */
static const expr *read_constraint(scope *scope, const node *item)
{
    if (scope->kernel->path || item->kind != NODE_MAP || item->count != 1)
        return parse_expr(scope, item);
    expr *constraint = keep_copy(parse_expr(scope, item->items[0]), sizeof *constraint);
    constraint->words = node_text(item->keys[0]);
    return constraint;
}

variant read_variant(const kernel *kernel, const node *map)
{
    const node *name = node_get(map, "name");
    variant variant = {.name = name ? node_identifier(name) : "main",
                       .features = read_features(node_get(map, "requires"))};
    read_params(kernel, map, &variant);

    scope scope = {.kernel = kernel,
                   .variant = &variant,
                   .args = node_get(map, "args"),
                   .defines = node_get(map, "defines"),
                   .has_device = true};
    for (size_t i = 0; i < node_pairs(scope.defines, MAX_DEFINES); i++) {
        node_identifier(scope.defines->keys[i]);
        parse_define(&scope, i);
    }
    const node *list = node_get(map, "constraints");
    variant.constraint_count = node_length(list, MAX_CONSTRAINTS);
    const expr **constraints = keep(variant.constraint_count, sizeof(expr *));
    for (size_t i = 0; i < variant.constraint_count; i++)
        constraints[i] = read_constraint(&scope, node_item(list, i));
    variant.constraints = constraints;
    read_untuned(&scope, map, &variant);
    read_args(&scope, map, &variant);
    read_rounds(&scope, map, &variant);
    read_launches(&scope, map, &variant);
    read_tiles(&scope, map, &variant);
    return variant;
}
