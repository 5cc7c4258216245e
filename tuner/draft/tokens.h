/* Text in C's family, as words, numbers and single signs. Comments and strings are left out. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A directive begins with the token "#", and ends with "\n". Past the last, every token is "". */
typedef struct tokens {
    const char **items;
    size_t count;
} tokens;

tokens tokens_of(const char *text);

static inline const char *token_at(tokens list, size_t index)
{
    return index < list.count ? list.items[index] : "";
}

bool token_is(tokens list, size_t index, const char *words); /* which spaces part */
bool is_word(const char *token);

/* The bracket that closes the one at `index`, or else the end. */
size_t closing_bracket(tokens list, size_t index);
