/* One manifest for several element types. Each entry of `types` makes a kernel of its own, in which
 * the entry's names are defines. */
#include <string.h>

#include "backends/dtype.h"
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parts.h"

static const char *type_names(void)
{
    const char *names = "";
    for (int type = KTUNE_F32; type < DTYPE_END; type++)
        names = keep_format("%s %s", names, dtypes[type].name);
    return names;
}

ktune_dtype read_type(const node *name, uint32_t *out_lanes)
{
    char *text = keep_format("%s", node_text(name));
    size_t length = strlen(text);
    if (strcasestr(text, "image") || strcasestr(text, "sampler") || strcasestr(text, "texture"))
        input_reject(name->where,
                     "'%s' is no type; an image has its elements' type and the key 'image', and a "
                     "sampler only the key 'sampler'",
                     text);
    bool is_vector = out_lanes && length > 2 && strcmp(text + length - 2, "x4") == 0;
    if (is_vector)
        text[length - 2] = '\0';
    ktune_dtype type = dtype_named(text);
    if (!type || (is_vector && dtypes[type].size < 4))
        input_reject(name->where, "unknown type '%s'; the types are%s", name->text, type_names());
    if (out_lanes)
        *out_lanes = is_vector ? 4 : 1;
    return type;
}

static value settle(const node *defines, const node *expression)
{
    value slots[SLOT_COUNT], result;
    input_require(
        NULL, expr_evaluate(parse_expr(&(scope){.defines = defines}, expression), slots, &result));
    return result;
}

ktune_dtype read_aliased_type(const node *defines, const node *name, uint32_t *out_lanes)
{
    node plain = *name;
    if (node_get(defines, node_text(name))) {
        plain.text = keep(MAX_VALUE_TEXT, 1);
        value_format(settle(defines, name), (char *)plain.text);
    }
    return read_type(&plain, out_lanes);
}

static bool reads_slots(const expr *expr)
{
    return expr && (expr->op == EXPR_SLOT || reads_slots(expr->a) || reads_slots(expr->b) ||
                    reads_slots(expr->c));
}

void read_arg_type(scope *scope, const node *name, bool may_vary, arg_spec *arg)
{
    const expr *alias =
        may_vary && node_get(scope->defines, node_text(name)) ? parse_size_expr(scope, name) : NULL;
    arg->type = reads_slots(alias) ? alias : NULL;
    ktune_dtype type = arg->type ? KTUNE_F32 : read_aliased_type(scope->defines, name, NULL);
    arg->codes = dtype_is_packed(type) ? type : 0;
    arg->declared.type = arg->codes ? KTUNE_U8 : type;
}

bool suits_types(const node *map)
{
    const node *condition = node_get(map, "when");
    return !condition || value_truth(settle(node_get(map, "defines"), condition));
}

static const node *with_define(const node *defines, const node *alias, const char *suffix,
                               const char *text)
{
    node *item = keep_copy(alias, sizeof(node));
    item->text = text;
    return node_with(defines, alias, keep_format("%s%s", alias->text, suffix), item);
}

const node *manifest_appended(const node *root)
{
    const node *more = node_get(root, "append");
    root = spell_out_lists(root);
    return more ? inherit(root, document_read(more->where, node_path(more))) : root;
}

const node *manifest_instance(const node *root, size_t index)
{
    root = manifest_appended(root);
    const node *list = node_get(root, "types");
    if (index >= (list ? node_length(list, MAX_PARAMS) : 1))
        return NULL;
    const node *entry = list ? node_item(list, index) : NULL, *defines = node_get(root, "defines");
    for (size_t i = 0; entry && i < node_pairs(entry, MAX_DEFINES); i++) {
        const node *alias = entry->keys[i];
        if (is_one_of(alias->text, "kernel variants check_shapes")) {
            root = node_with(root, alias, alias->text, entry->items[i]);
            continue;
        }
        ktune_dtype type = dtype_named(node_text(entry->items[i]));
        if (!type) {
            defines = node_with(defines, alias, alias->text, entry->items[i]);
            continue;
        }
        defines = with_define(defines, alias, "", keep_format("'%s'", dtypes[type].name));
        defines = with_define(defines, alias, "x4", keep_format("'%sx4'", dtypes[type].name));
        defines = with_define(defines, alias, "_ID", keep_format("%d", type));
        defines = with_define(defines, alias, "_BYTES", keep_format("%u", dtypes[type].size));
        defines =
            with_define(defines, alias, "_BITS", keep_format("%u", dtypes[type].mantissa_bits));
        defines = with_define(defines, alias, "_WIDTH", keep_format("%u", dtypes[type].width));
        if (alias == entry->keys[0]) {
            defines = with_define(defines, alias, "_EXPONENT_BITS",
                                  keep_format("%u", dtypes[type].exponent_bits));
            defines = with_define(defines, alias, "_IS_TERNARY",
                                  dtypes[type].coding == CODING_TERNARY ? "1" : "0");
            defines =
                with_define(defines, alias, "_HAS_OFFSETS", dtype_has_offsets(type) ? "1" : "0");
        }
    }
    return entry ? node_with(root, entry->keys[0], "defines", defines) : root;
}
