#include "tuner/draft/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/manifest/input.h"

bool is_word(const char *token)
{
    return isalpha((unsigned char)*token) || *token == '_';
}

bool token_is(tokens list, size_t index, const char *words)
{
    return index < list.count && is_one_of(list.items[index], words);
}

/* Of a comment, a string, a space or a joined line; or 0. */
static size_t inert_length(const char *text)
{
    size_t length = 1;
    if (strncmp(text, "/*", 2) == 0)
        return strstr(text + 2, "*/") ? (size_t)(strstr(text + 2, "*/") + 2 - text) : strlen(text);
    if (strncmp(text, "//", 2) == 0)
        return strcspn(text, "\n");
    if (*text != '"' && *text != '\'')
        return strncmp(text, "\\\n", 2) == 0 ? 2 : *text != '\n' && isspace((unsigned char)*text);
    while (text[length] && text[length] != *text && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == *text);
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' ||
           (text[length] == '.' && isdigit((unsigned char)*text)))
        length++;
    return length ? length : 1;
}

tokens tokens_of(const char *text)
{
    tokens list = {0};
    bool in_directive = false;
    for (size_t length; *text; text += length) {
        if ((length = inert_length(text)))
            continue;
        length = token_length(text);
        if (*text != '\n' || in_directive)
            APPEND(list.items, list.count, keep_copy(text, length));
        in_directive = *text != '\n' && (in_directive || *text == '#');
    }
    tokens kept = {list.count ? keep_copy(list.items, list.count * sizeof *list.items) : NULL,
                   list.count};
    free(list.items);
    return kept;
}

size_t closing_bracket(tokens list, size_t index)
{
    const char *opening = token_at(list, index), *closing = *opening == '('   ? ")"
                                                            : *opening == '[' ? "]"
                                                            : *opening == '<' ? ">"
                                                                              : "}";
    for (size_t depth = 0; index < list.count; index++) {
        depth += token_is(list, index, opening);
        if (token_is(list, index, closing) && --depth == 0)
            break;
    }
    return index;
}
