#include "tuner/manifest/document.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

enum { MAX_DEPTH = 32, MAX_PAIRS = 1024, MAX_NODES = 1 << 20, MAX_ANCHORS = 4096 };

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *path;
    size_t node_count, anchor_count;
    const char *anchor_names[MAX_ANCHORS];
    const node *anchors[MAX_ANCHORS], *root;
} reader;

static const char *place(const reader *reader, yaml_mark_t mark)
{
    return keep_format("%s:%zu:%zu", reader->path, mark.line + 1, mark.column + 1);
}

static yaml_event_type_t advance(reader *reader)
{
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event))
        return reader->event.type;
    if (parser->error == YAML_READER_ERROR)
        input_reject(reader->path, "%s at byte %zu; save the file as UTF-8", parser->problem,
                     parser->problem_offset);
    const yaml_char_t *next = parser->buffer.pointer;
    input_reject(place(reader, parser->problem_mark), "%s %s%s",
                 parser->problem ? parser->problem : "out of memory",
                 parser->context ? parser->context : "",
                 next && *next == '\t' ? "; indent with spaces, not tabs" : "");
}

void node_add(node *parent, const node *key, const node *item)
{
    if ((parent->count & (parent->count - 1)) == 0) {
        const node **room = keep(4 * parent->count + 2, sizeof(node *)),
                   **keys = room + 2 * parent->count + 1;
        for (size_t i = 0; i < parent->count; i++) {
            room[i] = parent->items[i];
            keys[i] = parent->keys[i];
        }
        parent->items = room;
        parent->keys = keys;
    }
    parent->keys[parent->count] = key;
    parent->items[parent->count++] = item;
}

static size_t key_index(const node *map, const char *key)
{
    size_t i = 0;
    while (i < map->count && strcmp(map->keys[i]->text, key) != 0)
        i++;
    return i;
}

const node *node_merge(const node *under, const node *over)
{
    if (!under || !over)
        return under ? under : over;
    bool maps = under->kind == NODE_MAP;
    node *merged = keep_copy(
        &(node){maps ? NODE_MAP : NODE_LIST, NULL, over->file, over->where, 0, NULL, NULL},
        sizeof(node));
    for (int side = 0; side < 2; side++) {
        const node *from = side ? over : under;
        for (size_t i = 0; i < (maps ? node_pairs(from, MAX_PAIRS) : node_length(from, MAX_PAIRS));
             i++) {
            if (maps && !from->keys)
                break;
            size_t index = maps && side ? key_index(merged, from->keys[i]->text) : merged->count;
            if (index < merged->count)
                merged->items[index] = from->items[i];
            else
                node_add(merged, maps ? from->keys[i] : NULL,
                         maps ? from->items[i] : node_item(from, i));
        }
    }
    return merged;
}

static void count_nodes(reader *reader, const char *where, size_t count)
{
    reader->node_count += count;
    if (reader->node_count > MAX_NODES)
        input_reject(where, "the file has over %d values", MAX_NODES);
}

static const node *read_node(reader *reader, size_t depth, bool in_flow);

static const node *read_pairs(reader *reader, node *map, size_t depth, bool in_flow)
{
    const node *bases = NULL, *merged = map;
    while (advance(reader) != YAML_MAPPING_END_EVENT) {
        const node *key = read_node(reader, depth, in_flow);
        bool merges = strcmp(node_text(key), "<<") == 0;
        if (merges ? bases != NULL : key_index(map, key->text) < map->count)
            input_reject(key->where, "the key '%s' is repeated", key->text);
        advance(reader);
        const node *item = read_node(reader, depth, in_flow);
        if (merges)
            bases = item;
        else
            node_add(map, key, item);
        node_pairs(map, MAX_PAIRS);
    }
    for (size_t i = 0; i < node_length(bases, MAX_DEPTH); i++) {
        count_nodes(reader, map->where, 16 * node_pairs(node_item(bases, i), MAX_PAIRS));
        merged = node_merge(node_item(bases, i), merged);
    }
    return merged;
}

static void read_scalar(const reader *reader, node *scalar, bool in_flow)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    scalar->text = plain && is_one_of(text, "~ null") ? "" : keep_format("%s", text);
    int open = 0;
    for (; *text; text++)
        open += (*text == '(') - (*text == ')');
    if (plain && in_flow && open > 0)
        input_reject(scalar->where,
                     "'%s' is not closed; between brackets YAML splits at every comma, so quote "
                     "the expression",
                     scalar->text);
}

static bool is_digits(const node *scalar)
{
    return scalar->kind == NODE_SCALAR && scalar->text[0] &&
           !scalar->text[strspn(scalar->text, "0123456789")];
}

/* For two items with only a comma between them. [4,096] is surely one number, [16,384] probably,
 * and [64,128] probably not. */
static void check_thousands(const node *first, const node *second)
{
    if (!is_digits(first) || !is_digits(second) || strlen(first->text) > 3 ||
        strlen(second->text) != 3)
        return;
    long joined = 1000 * strtol(first->text, NULL, 10) + strtol(second->text, NULL, 10);
    if (second->text[0] == '0')
        input_reject(first->where, "'%s,%s' is two values in a list; write %ld with no separator",
                     first->text, second->text, joined);
    if ((joined & (joined - 1)) == 0)
        input_warn(first->where, "'%s,%s' is read as two values; for %ld, write no separator",
                   first->text, second->text, joined);
}

/* An anchor is known only once its node has ended, which rules out cycles. */
static const node *read_alias(const reader *reader, const char *where)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    for (size_t i = reader->anchor_count; i-- > 0;)
        if (strcmp(reader->anchor_names[i], name) == 0)
            return reader->anchors[i];
    input_reject(where, "the alias '*%s' has no anchor before it, or is inside its own", name);
}

static const node *read_node(reader *reader, size_t depth, bool in_flow)
{
    const yaml_event_t *event = &reader->event;
    node *fresh = keep(1, sizeof(node));
    *fresh = (node){.file = reader->path, .where = place(reader, event->start_mark)};
    count_nodes(reader, fresh->where, 1);
    if (depth > MAX_DEPTH)
        input_reject(fresh->where, "values nest over %d deep", MAX_DEPTH);
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, fresh->where);

    const yaml_char_t *label = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                               : event->type == YAML_MAPPING_START_EVENT
                                   ? event->data.mapping_start.anchor
                                   : event->data.sequence_start.anchor;
    const char *anchor = label ? keep_format("%s", (const char *)label) : NULL;
    const node *result = fresh;
    if (event->type == YAML_SCALAR_EVENT) {
        read_scalar(reader, fresh, in_flow);
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        fresh->kind = NODE_MAP;
        result = read_pairs(reader, fresh, depth + 1,
                            event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE);
    } else {
        fresh->kind = NODE_LIST;
        in_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        for (size_t end = 0; advance(reader) != YAML_SEQUENCE_END_EVENT;
             end = event->end_mark.index) {
            bool follows_comma = in_flow && fresh->count > 0 && event->start_mark.index == end + 1;
            node_add(fresh, NULL, read_node(reader, depth + 1, in_flow));
            if (follows_comma)
                check_thousands(fresh->items[fresh->count - 2], fresh->items[fresh->count - 1]);
        }
    }
    if (anchor && reader->anchor_count == MAX_ANCHORS)
        input_reject(fresh->where, "the file has over %d anchors", MAX_ANCHORS);
    if (anchor) {
        reader->anchor_names[reader->anchor_count] = anchor;
        reader->anchors[reader->anchor_count++] = result;
    }
    return result;
}

static void read_stream(void *state)
{
    reader *reader = state;
    advance(reader);
    if (advance(reader) == YAML_STREAM_END_EVENT)
        input_reject(reader->path, "the file is empty");
    advance(reader);
    reader->root = read_node(reader, 0, false);
    advance(reader);
    while (advance(reader) != YAML_STREAM_END_EVENT) {
        advance(reader);
        if (reader->event.type != YAML_SCALAR_EVENT || reader->event.data.scalar.length > 0)
            input_reject(place(reader, reader->event.start_mark), "a file holds one YAML document");
        advance(reader);
    }
}

const node *document_read(const char *where, const char *path)
{
    blob contents = input_read(where, path);
    reader *reader = keep(1, sizeof *reader);
    reader->path = path;
    must(yaml_parser_initialize(&reader->parser) ? reader : NULL);
    yaml_parser_set_input_string(&reader->parser, (unsigned char *)contents.data, contents.size);
    ktune_status status = input_try(read_stream, reader);
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    input_require(NULL, status);
    return reader->root;
}

size_t node_pairs(const node *map, size_t most)
{
    if (map && map->kind != NODE_MAP)
        input_reject(map->where, "expected 'key: value' pairs");
    if (map && map->count > most)
        input_reject(map->where, "there are over %zu keys", most);
    return map ? map->count : 0;
}

const node *node_get(const node *map, const char *key)
{
    size_t count = node_pairs(map, SIZE_MAX), index = count ? key_index(map, key) : 0;
    const node *item = index < count ? map->items[index] : NULL;
    return item && (item->kind != NODE_SCALAR || item->text[0]) ? item : NULL;
}

const node *node_need(const node *map, const char *key)
{
    const node *item = node_get(map, key);
    if (!item)
        input_reject(map->where, "'%s' is missing", key);
    return item;
}

void node_allow_keys(const node *map, const char *keys)
{
    for (size_t i = 0; i < node_pairs(map, SIZE_MAX); i++) {
        const char *key = map->keys[i]->text;
        if (is_one_of(key, keys))
            continue;
        const char *hint =
            strchr(key, ':') ? "; a colon needs a space after it" : did_you_mean(key, keys);
        input_reject(map->keys[i]->where, "unknown key '%s'%s", key,
                     hint[0] ? hint : keep_format("; the keys here are: %s", keys));
    }
}

const char *node_text(const node *scalar)
{
    if (scalar && scalar->kind != NODE_SCALAR)
        input_reject(scalar->where, "expected one value, not a %s",
                     scalar->kind == NODE_MAP ? "map" : "list");
    return scalar ? scalar->text : NULL;
}

int64_t node_integer(const node *scalar, int64_t least, int64_t most)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(node_text(scalar), &end, 10);
    if (end == scalar->text || *end || errno || number < least || number > most)
        input_reject(scalar->where, "'%s' is not a whole number from %" PRId64 " to %" PRId64,
                     scalar->text, least, most);
    return number;
}

bool node_flag(const node *scalar)
{
    if (scalar && !is_one_of(node_text(scalar), "true True yes 1 false False no 0"))
        input_reject(scalar->where, "'%s' is neither true nor false", scalar->text);
    return scalar && is_one_of(scalar->text, "true True yes 1");
}

const char *node_path(const node *scalar)
{
    return input_path(scalar->file, node_text(scalar));
}

const char *node_identifier(const node *scalar)
{
    enum { LONGEST = 48 };
    const char *text = node_text(scalar);
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (length == 0 || length > LONGEST || text[length] || isdigit((unsigned char)text[0]))
        input_reject(scalar->where, "'%s' is not a C name of at most %d characters", text, LONGEST);
    return text;
}

size_t node_length(const node *list, size_t most)
{
    if (list && list->kind == NODE_LIST && list->count > most)
        input_reject(list->where, "the list has over %zu items", most);
    return !list ? 0 : list->kind == NODE_LIST ? list->count : 1;
}

const node *node_item(const node *list, size_t index)
{
    return list->kind == NODE_LIST ? list->items[index] : list;
}

const node *node_with(const node *map, const node *place, const char *key, const node *item)
{
    node *name = keep_copy(place, sizeof(node)), *pair = keep_copy(place, sizeof(node));
    name->kind = NODE_SCALAR;
    name->text = key;
    pair->kind = NODE_MAP;
    pair->count = 1;
    pair->keys = keep_copy(&name, sizeof(node *));
    pair->items = keep_copy(&item, sizeof(node *));
    return map ? node_merge(map, pair) : pair;
}
