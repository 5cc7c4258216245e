#include "kernels/engine/pairs.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

shape shape_unset(void)
{
    shape shape;
    for (size_t i = 0; i < MAX_SIZES; i++)
        shape.sizes[i] = NOT_SET;
    return shape;
}

int size_named(const kernel *kernel, const char *name, size_t length)
{
    for (size_t i = 0; i < kernel->size_count; i++)
        if (strlen(kernel->sizes[i].name) == length && !memcmp(kernel->sizes[i].name, name, length))
            return (int)i;
    return NOT_SET;
}

bool size_read_word(const kernel *kernel, const char *name, size_t name_length, const char *word,
                    size_t length, int64_t *out_size)
{
    int index = size_named(kernel, name, name_length);
    if (index == NOT_SET || !kernel->sizes[index].words)
        return false;
    const size_spec *spec = &kernel->sizes[index];
    *out_size = NOT_SET;
    for (size_t i = 0; i < spec->word_count; i++)
        if (strlen(spec->words[i]) == length && !strncasecmp(spec->words[i], word, length))
            *out_size = (int64_t)i;
    return true;
}

ktune_status shape_set(const kernel *kernel, shape *shape, const char *name, size_t length,
                       int64_t size)
{
    int index = size_named(kernel, name, length);
    if (index == NOT_SET) {
        char known[MAX_PAIRS_TEXT] = "";
        for (size_t i = 0; i < kernel->size_count; i++)
            text_append(known, sizeof known, " %s", kernel->sizes[i].name);
        return fail(KTUNE_INVALID, "%s has no size '%.*s'; it has%s", kernel->name, (int)length,
                    name, known[0] ? known : " none");
    }
    const size_spec *spec = &kernel->sizes[index];
    if (shape->sizes[index] != NOT_SET)
        return fail(KTUNE_INVALID, "'%s' is given twice", spec->name);
    if (spec->words && (size < 0 || size > flag_limit(spec))) {
        char known[MAX_PAIRS_TEXT] = "";
        for (size_t i = 0; i < spec->word_count; i++)
            text_append(known, sizeof known, " %s", spec->words[i]);
        return fail(KTUNE_INVALID, "%s must be one of%s", spec->name, known);
    }
    if (size < 0 || (spec->is_flag && size > flag_limit(spec)))
        return fail(KTUNE_INVALID, "%s is %" PRId64 "; it must be %s", spec->name, size,
                    spec->is_flag ? "0 or 1" : "0 or more");
    shape->sizes[index] = size;
    return KTUNE_OK;
}

/* Where a word is also a flag's name, as in activation=relu, the flag is the shape's one spelling.
 */
static void prefer_flags(const kernel *kernel, shape *shape)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *spec = &kernel->sizes[i];
        const char *word = shape->sizes[i] > 0 && (size_t)shape->sizes[i] < spec->word_count
                               ? spec->words[shape->sizes[i]]
                               : NULL;
        int flag = word ? size_named(kernel, word, strlen(word)) : NOT_SET;
        if (flag != NOT_SET && kernel->sizes[flag].is_flag) {
            shape->sizes[flag] = 1;
            shape->sizes[i] = 0;
        }
    }
}

ktune_status shape_complete(const kernel *kernel, shape *shape)
{
    value slots[SLOT_COUNT];
    double holds;
    prefer_flags(kernel, shape);
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *spec = &kernel->sizes[i];
        if (shape->sizes[i] == NOT_SET && !spec->fallback)
            return fail(KTUNE_INVALID, "a shape of %s needs '%s'", kernel->name, spec->name);
        if (shape->sizes[i] == NOT_SET)
            TRY(expr_count(spec->fallback, slots, 0, (uint64_t *)&shape->sizes[i]));
        slots[SLOT_SIZES + i] = integer_value(shape->sizes[i]);
    }
    for (size_t i = 0; i < kernel->rule_count; i++) {
        TRY(expr_number(kernel->rules[i], slots, &holds));
        if (holds != 0)
            continue;
        char text[MAX_PAIRS_TEXT];
        shape_format(kernel, shape, text);
        return fail(KTUNE_INVALID, "%s %s breaks the rule %s", kernel->name, text,
                    kernel->rules[i]->text);
    }
    return KTUNE_OK;
}

ktune_status shape_parse(const kernel *kernel, const char *text, shape *out_shape)
{
    *out_shape = shape_unset();
    while (*(text += strspn(text, ", "))) {
        size_t name_length = strcspn(text, "=, "), length = strcspn(text, ", ");
        char *end = NULL;
        errno = 0;
        int64_t size = name_length + 1 < length ? strtoll(text + name_length + 1, &end, 10) : 0;
        bool is_word = name_length < length &&
                       size_read_word(kernel, text, name_length, text + name_length + 1,
                                      length - name_length - 1, &size);
        if (!is_word && (end != text + length || errno))
            return fail(KTUNE_INVALID, "'%.*s' is not NAME=INTEGER", (int)length, text);
        TRY(shape_set(kernel, out_shape, text, name_length, size));
        text += length;
    }
    return shape_complete(kernel, out_shape);
}

/* A bit for each size that has its default. */
static uint32_t defaulted_sizes(const kernel *kernel, const shape *shape)
{
    value slots[SLOT_COUNT];
    uint32_t defaulted = 0;
    for (size_t i = 0; i < kernel->size_count; i++) {
        value fallback;
        slots[SLOT_SIZES + i] = integer_value(shape->sizes[i]);
        if (kernel->sizes[i].fallback &&
            !expr_evaluate(kernel->sizes[i].fallback, slots, &fallback) &&
            value_equal(fallback, slots[SLOT_SIZES + i]))
            defaulted |= 1U << i;
    }
    return defaulted;
}

void shape_format(const kernel *kernel, const shape *shape, char text[MAX_PAIRS_TEXT])
{
    uint32_t defaulted = defaulted_sizes(kernel, shape);
    text[0] = '\0';
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *spec = &kernel->sizes[i];
        if (defaulted >> i & 1)
            continue;
        text_append(text, MAX_PAIRS_TEXT, "%s%s=", text[0] ? " " : "", spec->name);
        if ((uint64_t)shape->sizes[i] < spec->word_count)
            text_append(text, MAX_PAIRS_TEXT, "%s", spec->words[shape->sizes[i]]);
        else
            text_append(text, MAX_PAIRS_TEXT, "%" PRId64, shape->sizes[i]);
    }
}

double shape_distance(const kernel *kernel, const shape *a, const shape *b)
{
    double distance = 0;
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *spec = &kernel->sizes[i];
        if (a->sizes[i] == b->sizes[i])
            continue;
        /* A size that follows from others, such as a stride, only breaks ties. */
        bool follows = size_follows_others(spec);
        double octaves = fabs(log2(((double)a->sizes[i] + 0.5) / ((double)b->sizes[i] + 0.5)));
        distance += spec->is_flag ? 4 : (follows ? 0 : octaves) + 1e-6;
    }
    return distance;
}

static void append_pair(char text[MAX_PAIRS_TEXT], const param_spec *param, size_t choice)
{
    if (param->values[choice].kind == VALUE_INTEGER) {
        text_append(text, MAX_PAIRS_TEXT, "%s%s=%" PRId64, text[0] ? " " : "", param->name,
                    param->values[choice].integer);
        return;
    }
    char plain[MAX_VALUE_TEXT];
    value_format(param->values[choice], plain);
    text_append(text, MAX_PAIRS_TEXT, "%s%s=", text[0] ? " " : "", param->name);
    size_t length = strlen(text);
    for (const char *next = plain; *next && length + 4 < MAX_PAIRS_TEXT; next++)
        length += (size_t)snprintf(text + length, 4, *next == ' ' || *next == '%' ? "%%%02X" : "%c",
                                   *next);
}

void config_format(const variant *variant, const config *config, char text[MAX_PAIRS_TEXT])
{
    text[0] = '\0';
    for (size_t i = 0; i < variant->param_count; i++)
        append_pair(text, &variant->params[i], config->choices[i]);
}

/* Reads NAME=VALUE at `text`. NOT_SET if that is not one of the parameter's values. */
static int read_choice(const param_spec *param, const char *text)
{
    size_t length = strcspn(text, " ");
    char pair[MAX_PAIRS_TEXT], *end;
    int64_t integer = strtoll(text + strlen(param->name) + 1, &end, 10);
    for (size_t choice = 0; choice < param->value_count; choice++) {
        value known = param->values[choice];
        pair[0] = '\0';
        if (known.kind != VALUE_INTEGER)
            append_pair(pair, param, choice);
        if (known.kind == VALUE_INTEGER
                ? end == text + length && end[-1] != '=' && known.integer == integer
                : strlen(pair) == length && !memcmp(pair, text, length))
            return (int)choice;
    }
    return NOT_SET;
}

static int find_choice(const param_spec *param, const char *text)
{
    size_t length = strlen(param->name);
    for (const char *at = text; (at = strstr(at, param->name)); at++)
        if ((at == text || at[-1] == ' ') && at[length] == '=')
            return read_choice(param, at);
    return NOT_SET;
}

bool config_parse(const variant *variant, const char *text, config *out_config)
{
    *out_config = (config){0};
    size_t pairs = text[0] != '\0';
    for (const char *next = text; *next; next++)
        pairs += *next == ' ';
    for (size_t i = 0; i < variant->param_count; i++) {
        int choice = find_choice(&variant->params[i], text);
        if (choice == NOT_SET)
            return false;
        out_config->choices[i] = (uint16_t)choice;
    }
    return pairs == variant->param_count;
}
