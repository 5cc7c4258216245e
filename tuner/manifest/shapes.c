#include "tuner/manifest/shapes.h"

#include <math.h>
#include <string.h>

#include "kernels/engine/pairs.h"
#include "tuner/manifest/parts.h"
#include "tuner/manifest/values.h"

/* A shape of weight 0 is tuned, but counts for next to nothing. */
#define LEAST_WEIGHT 1e-9

void shape_list_add(shape_list *list, const char *where, const listed_shape *shape)
{
    if (list->count == MAX_SHAPES)
        input_reject(where, "there are over %d shapes", MAX_SHAPES);
    if ((list->count & (list->count - 1)) == 0) {
        listed_shape *room = keep(2 * list->count + 1, sizeof *room);
        list->items = list->count ? memcpy(room, list->items, list->count * sizeof *room) : room;
    }
    list->items[list->count++] = *shape;
}

bool read_shape_extra(const char *where, const char *key, const char *text, listed_shape *shape)
{
    char *end;
    if (strcmp(key, "dtype") == 0) {
        shape->dtype = read_type(&(node){.text = text, .where = where}, NULL);
    } else if (strcmp(key, "weight") == 0) {
        shape->weight = parse_real(text, &end);
        shape->weight /= *end == '%' ? 100 : 1;
        if (end == text || end[*end == '%'] || !(shape->weight >= 0) || !isfinite(shape->weight))
            input_reject(where, "the weight '%s' is not a number of 0 or more", text);
        shape->weight = fmax(shape->weight, LEAST_WEIGHT);
    }
    return is_one_of(key, "dtype weight");
}

/* A list of values for a size gives a shape for each. */
static void expand(const kernel *kernel, const node *map, size_t pair, listed_shape shape,
                   shape_list *shapes)
{
    if (pair == node_pairs(map, MAX_SIZES + 2)) {
        input_require(map->where, shape_complete(kernel, &shape.shape));
        shape_list_add(shapes, map->where, &shape);
        return;
    }
    const char *name = map->keys[pair]->text;
    const node *item = map->items[pair];
    if (item->kind == NODE_SCALAR && read_shape_extra(item->where, name, item->text, &shape)) {
        expand(kernel, map, pair + 1, shape, shapes);
        return;
    }
    size_t count;
    const value *values = parse_values(item, &count);
    for (size_t i = 0; i < count; i++) {
        double number = value_number(values[i]);
        const char *word = values[i].kind == VALUE_TEXT ? values[i].text : "";
        int64_t size;
        if (!size_read_word(kernel, name, strlen(name), word, strlen(word), &size)) {
            if (values[i].kind == VALUE_TEXT || number != floor(number) || fabs(number) >= 0x1p63)
                input_reject(item->where, "'%s' must be a whole number", name);
            size = values[i].kind == VALUE_REAL ? (int64_t)number : values[i].integer;
        }
        listed_shape sized = shape;
        input_require(item->where, shape_set(kernel, &sized.shape, name, strlen(name), size));
        expand(kernel, map, pair + 1, sized, shapes);
    }
}

void read_shapes(const kernel *kernel, const node *list, shape_list *shapes)
{
    for (size_t i = 0; i < node_length(list, MAX_SHAPES); i++) {
        const node *item = node_item(list, i);
        if (item->kind == NODE_SCALAR)
            read_shapes_csv(kernel, item->where, node_path(item), shapes);
        else if (is_spread(item))
            read_shapes_spread(kernel, item, shapes);
        else
            expand(kernel, item, 0, (listed_shape){shape_unset(), 1, 0}, shapes);
    }
}
