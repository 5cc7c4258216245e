/* A macro is left open if the source defines it only under #ifndef, or uses it and defines it
 * nowhere. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/compiler.h"
#include "tuner/draft/draft.h"
#include "tuner/draft/tokens.h"

static bool begins_with_any(const char *word, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(word, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* In capitals, or named as Kernel Tuner names its own; and none of a language's or its headers'. */
static bool looks_like_macro(const char *word)
{
    static const char *const tuners[] = {"block_size_", "tile_size_", "loop_unroll_factor_"};
    static const char *const theirs[] = {"_",      "CL_",   "CLK_",   "CUDA",     "GL_",
                                         "M_",     "FLT_",  "DBL_",   "HALF_",    "INT",
                                         "UINT",   "LONG_", "ULONG_", "SIZE_MAX", "CHAR_",
                                         "UCHAR_", "SHRT_", "USHRT_", "HUGE_VAL"};
    if (begins_with_any(word, tuners, COUNT_OF(tuners)))
        return true;
    for (const char *c = word; *c; c++)
        if (islower((unsigned char)*c))
            return false;
    return is_word(word) && !begins_with_any(word, theirs, COUNT_OF(theirs)) &&
           !is_one_of(word, "NULL NAN INFINITY MAXFLOAT I FILE");
}

static bool is_defined(tokens raw, const char *word)
{
    for (size_t i = 2; i < raw.count; i++)
        if (token_is(raw, i - 2, "#") && token_is(raw, i - 1, "define") && token_is(raw, i, word))
            return true;
    return false;
}

/* A macro that names a type looks like a declaration, and so is known by its ending. */
static bool names_type(const char *word)
{
    return strstr(word, "TYPE") || is_one_of(word, "T REAL");
}

static bool is_declared(tokens code, const char *word)
{
    size_t enum_end = 0;
    for (size_t i = 1; i < code.count; i++) {
        if (token_is(code, i, "{") &&
            (token_is(code, i - 1, "enum") || token_is(code, i - 2, "enum")))
            enum_end = closing_bracket(code, i);
        if (!token_is(code, i, word) || (names_type(word) && !token_is(code, i + 1, "; { = , >")))
            continue;
        bool follows_type =
            is_word(code.items[i - 1]) &&
            !token_is(
                code, i - 1,
                "return case else const __global __local __constant __shared__ unroll in out");
        bool is_pointer = token_is(code, i - 1, "*") && token_is(code, i + 1, ", )") &&
                          token_is(code, i - 2, "float double int half char unsigned void");
        if (follows_type || is_pointer || token_is(code, i - 1, "} .") ||
            token_is(code, i + 1, "[ .") || (i < enum_end && token_is(code, i - 1, "{ ,")) ||
            (token_is(code, i + 1, "=") && !token_is(code, i + 2, "=")))
            return true;
    }
    return false;
}

/* Anywhere but in its own condition and #define. */
static bool is_used(tokens raw, const char *name)
{
    for (size_t i = 1; i < raw.count; i++)
        if (strcmp(raw.items[i], name) == 0 && !token_is(raw, i - 1, "ifndef define defined") &&
            !token_is(raw, i - 2, "defined"))
            return true;
    return false;
}

/* Skips any brackets too. */
static const char *next_token(tokens raw, size_t *at)
{
    while (token_is(raw, *at, "( )"))
        ++*at;
    return token_at(raw, (*at)++);
}

/* From the directive at `at`, if that is #ifndef or #if !defined, and a whole number's #define
 * follows. */
static void add_default(draft *draft, tokens raw, size_t at)
{
    if (token_is(raw, at, "if") && token_is(raw, at + 1, "!") && token_is(raw, at + 2, "defined"))
        at += 2;
    else if (!token_is(raw, at, "ifndef"))
        return;
    at++;
    const char *name = next_token(raw, &at);
    if (next_token(raw, &at)[0] != '\n' || !token_is(raw, at + 1, "define") ||
        !token_is(raw, at + 2, name))
        return;
    at += 3;
    const char *number = next_token(raw, &at);
    char *suffix;
    long long usual = strtoll(number, &suffix, 0);
    if (suffix > number && !suffix[strspn(suffix, "uUlL")] && next_token(raw, &at)[0] == '\n' &&
        is_used(raw, name))
        draft_add_param(draft, name)->usual = keep_format("%lld", usual);
}

static void add_defaults_and_switches(draft *draft, tokens raw)
{
    for (size_t i = 0; i < raw.count; i++) {
        if (!token_is(raw, i, "#"))
            continue;
        add_default(draft, raw, i + 1);
        for (size_t at = i + 2;
             token_is(raw, i + 1, "if elif") && !strchr("\n", *token_at(raw, at)); at++)
            if (looks_like_macro(raw.items[at]) && !token_is(raw, at - 1, "defined") &&
                !token_is(raw, at - 2, "defined") && !is_defined(raw, raw.items[at]))
                draft_add_param(draft, raw.items[at])->is_switch = true;
    }
}

/* Files that ktune did not find are the system's, and are left out, as are GLSL's directives. */
static const char *preprocess(const draft *draft)
{
    static const char *const words[] = {"/bin/sh", "-c",
                                        "exec ${CC:-cc} -E -P -undef -nostdinc -w -x c -", NULL};
    text input;
    FILE *stream = keep_begin(&input);
    fprintf(stream, "#line 1 \"%s\"\n", draft->file);
    for (const char *line = draft->text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        tokens first = tokens_of(keep_copy(line, min_u64((size_t)(end - line), 32)));
        bool is_dropped =
            token_is(first, 0, "#") && token_is(first, 1, "include version extension");
        fprintf(stream, "%.*s\n", is_dropped ? 0 : (int)(end - line), line);
    }
    blob output;
    input_require(NULL, compiler_run(words, keep_end(&input), &output));
    const char *kept = keep_copy(output.data, output.size);
    blob_free(&output);
    return kept;
}

const char *draft_read_macros(draft *draft)
{
    add_defaults_and_switches(draft, tokens_of(draft->text));
    const char *preprocessed = preprocess(draft);
    tokens code = tokens_of(preprocessed);
    const char *declared = "";
    for (size_t i = 0; i < code.count; i++) {
        const char *word = code.items[i];
        if (!looks_like_macro(word) || is_one_of(word, declared) ||
            (token_is(code, i + 1, "(") && !names_type(word)))
            continue;
        if (!draft_find_param(draft, word) && is_declared(code, word)) {
            declared = keep_format("%s %s", word, declared);
            continue;
        }
        draft_param *param = draft_add_param(draft, word);
        param->is_switch = false;
        param->is_type = names_type(word) ||
                         (is_word(token_at(code, i + 1)) && !token_is(code, i - 1, "unroll"));
    }
    return preprocessed;
}
