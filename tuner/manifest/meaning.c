#include "tuner/manifest/meaning.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/hash.h"
#include "backends/support/text.h"
#include "kernels/engine/definition/codec.h"
#include "tuner/manifest/source.h"
#include "tuner/support/memory.h"

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '"' || c == '\'' || c & 0x80;
}

/* Whether the two could be read as one token, with no space between them. */
static bool might_join(char a, char b)
{
    static const char apart[] = "()[]{},;\n";
    return !strchr(apart, a) && !strchr(apart, b) && is_word_part(a) == is_word_part(b);
}

static size_t literal_length(const char *code)
{
    size_t length = 1;
    while (code[length] && code[length] != code[0] && code[length] != '\n')
        length += 1 + (code[length] == '\\' && code[length + 1]);
    return length + (code[length] == code[0]);
}

/* Of the space or comment that comes next; else 0. */
static size_t gap_length(const char *code)
{
    const char *end = strncmp(code, "/*", 2) == 0 ? strstr(code + 2, "*/") : NULL;
    return end                           ? (size_t)(end + 2 - code)
           : strncmp(code, "//", 2) == 0 ? strcspn(code, "\n")
                                         : strspn(code, " \t\f\v");
}

static char *without_splices(const char *code)
{
    char *plain = must(malloc(strlen(code) + 1)), *end = plain;
    for (; *code; code++) {
        if (strncmp(code, "\\\n", 2) == 0)
            code++;
        else
            *end++ = *code;
    }
    *end = '\0';
    return plain;
}

/* What source_expand has added, which counts lines or hashes comments; else 0. */
static size_t addition_length(const char *code, bool starts_line)
{
    if (starts_line && strncmp(code, "#line ", 6) == 0)
        return strcspn(code, "\n");
    return strncmp(code, ONCE_PREFIX, strlen(ONCE_PREFIX)) == 0 ? strcspn(code, "\n") : 0;
}

/* In place, and gives the new length. In a directive, a space or a line's end may matter anywhere.
 */
static size_t strip(char *code)
{
    char *end = code;
    bool has_gap = false, starts_line = true, in_directive = false;
    for (const char *next = code; *next;) {
        size_t length = gap_length(next) + addition_length(next, starts_line);
        if (length > 0 || *next == '\n') {
            if (length == 0 && in_directive)
                *end++ = '\n';
            in_directive &= length > 0;
            starts_line |= length == 0;
            has_gap = true;
            next += length ? length : 1;
            continue;
        }
        bool opens = starts_line && *next == '#';
        if (has_gap && end > code && end[-1] != '\n' &&
            (opens || in_directive || might_join(end[-1], *next)))
            *end++ = opens ? '\n' : ' ';
        in_directive |= opens;
        has_gap = starts_line = false;
        length = *next == '"' || *next == '\'' ? literal_length(next) : 1;
        end = (char *)memmove(end, next, length) + length;
        next += length;
    }
    return (size_t)(end - code);
}

/* Lines mean something to __LINE__, and anything may to a raw string. */
uint64_t hash_code(uint64_t hash, const char *code)
{
    if (!code || strstr(code, "__LINE__") || strstr(code, "R\""))
        return hash_text(hash, code);
    char *plain = without_splices(code);
    hash = hash_bytes(hash, plain, strip(plain));
    free(plain);
    return hash;
}

uint64_t hash_expr(uint64_t hash, const kernel *kernel, const variant *variant, const expr *expr)
{
    if (!expr)
        return hash_text(hash, "");
    text text;
    blob formula;
    input_require(NULL, text_begin(&text));
    print_formula(&(codec){.out = text.stream, .kernel = kernel, .variant = variant}, expr);
    input_require(NULL, text_end(&text, &formula));
    hash = hash_text(hash, formula.data);
    blob_free(&formula);
    return hash;
}
