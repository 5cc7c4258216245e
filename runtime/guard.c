#include "runtime/guard.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"

static const char *const operators[] = {
    [KT_REMAINDER] = "%", [KT_AT_LEAST] = ">=", [KT_AT_MOST] = "<=", [KT_POWER_OF_TWO] = "=2^k"};

/* Gives the text after it, or NULL. */
static const char *parse_guard(const kernel *kernel, const char *text, kt_guard *out_guard)
{
    size_t length = strcspn(text, "%<>= \t");
    *out_guard = (kt_guard){.size = size_named(kernel, text, length)};
    for (text += length;
         strncmp(text, operators[out_guard->kind], strlen(operators[out_guard->kind])) != 0;)
        if (++out_guard->kind == COUNT_OF(operators))
            return NULL;
    text += strlen(operators[out_guard->kind]);
    if (out_guard->size == NOT_SET || out_guard->kind == KT_POWER_OF_TWO)
        return out_guard->size == NOT_SET ? NULL : text;

    char *end;
    out_guard->number = strtoll(text, &end, 10);
    if (end == text || out_guard->kind != KT_REMAINDER)
        return end == text ? NULL : end;
    if (out_guard->number < 1 || *end != '=')
        return NULL;
    out_guard->remainder = strtoll(end + 1, &end, 10);
    return end;
}

bool guards_parse(const kernel *kernel, const char *text, guard_list *out_guards)
{
    text = text ? text : "";
    for (out_guards->count = 0; text && *(text += strspn(text, " \t"));) {
        if (out_guards->count == MAX_GUARDS)
            return false;
        text = parse_guard(kernel, text, &out_guards->items[out_guards->count++]);
    }
    return text != NULL;
}

void guards_format(const kernel *kernel, const guard_list *guards, char text[MAX_PAIRS_TEXT])
{
    text[0] = '\0';
    for (const kt_guard *guard = guards->items; guard < guards->items + guards->count; guard++) {
        text_append(text, MAX_PAIRS_TEXT, "%s%s%s", text[0] ? " " : "",
                    kernel->sizes[guard->size].name, operators[guard->kind]);
        if (guard->kind != KT_POWER_OF_TWO)
            text_append(text, MAX_PAIRS_TEXT, "%" PRId64, guard->number);
        if (guard->kind == KT_REMAINDER)
            text_append(text, MAX_PAIRS_TEXT, "=%" PRId64, guard->remainder);
    }
}

void guard_append_constraint(const kernel *kernel, const kt_guard *guard, char text[MAX_PAIRS_TEXT])
{
    const char *name = kernel->sizes[guard->size].name;
    if (guard->kind == KT_POWER_OF_TWO)
        text_append(text, MAX_PAIRS_TEXT, "(%s & (%s - 1)) == 0", name, name);
    else
        text_append(text, MAX_PAIRS_TEXT, "%s %s %" PRId64, name, operators[guard->kind],
                    guard->number);
    if (guard->kind == KT_REMAINDER)
        text_append(text, MAX_PAIRS_TEXT, " == %" PRId64, guard->remainder);
}
