#include "tuner/manifest/values.h"

#include <string.h>

#include "tuner/manifest/parse.h"

typedef struct value_list {
    const node *source;
    value items[MAX_VALUES];
    size_t count;
} value_list;

static ktune_status add_value(void *state, value item)
{
    value_list *list = state;
    if (list->count == MAX_VALUES)
        return fail(KTUNE_INVALID, "a list has over %d values", MAX_VALUES);
    list->items[list->count++] = item;
    return KTUNE_OK;
}

static void add_values(void *state)
{
    value_list *list = state;
    value slots[SLOT_COUNT], single;
    const expr *parsed = parse_expr(&(scope){0}, list->source);
    if (expr_is_list(parsed)) {
        input_require(NULL, expr_each(parsed, slots, add_value, list));
        return;
    }
    input_require(NULL, expr_evaluate(parsed, slots, &single));
    input_require(parsed->where, add_value(list, single));
}

const value *parse_values(const node *node, size_t *out_count)
{
    value_list list;
    list.count = 0;
    for (size_t i = 0; i < node_length(node, MAX_VALUES); i++) {
        list.source = node_item(node, i);
        const char *text = node_text(list.source);
        if (input_try(add_values, &list) == KTUNE_OK)
            continue;
        if (!text[0] || strpbrk(text, "[(/"))
            input_reject(NULL, "%s", ktune_last_error());
        input_require(node->where, add_value(&list, (value){VALUE_TEXT, {.text = text}}));
    }
    if (list.count == 0)
        input_reject(node->where, "the list has no values");
    *out_count = list.count;
    return keep_copy(list.items, list.count * sizeof(value));
}
