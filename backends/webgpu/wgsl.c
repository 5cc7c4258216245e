#include "backends/webgpu/wgsl.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

/* Block comments nest. The lines of a joined source begin with #line. */
static void print_without_comments(FILE *stream, const char *text)
{
    size_t depth = 0;
    for (const char *next = text; *next;) {
        bool opens = !strncmp(next, "/*", 2), closes = depth > 0 && !strncmp(next, "*/", 2);
        if (depth == 0 && (!strncmp(next, "//", 2) || !strncmp(next, "#line ", 6))) {
            next += strcspn(next, "\n");
        } else if (opens || closes) {
            depth = opens ? depth + 1 : depth - 1;
            next += 2;
            fputs("  ", stream);
        } else {
            fputc(depth > 0 && *next != '\n' ? ' ' : *next, stream);
            next++;
        }
    }
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* What follows the word and its blanks, if the word comes next. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncmp(text, word, length) != 0 ||
                   (is_in_name(text[length]) && is_in_name(word[length - 1]))
               ? NULL
               : text + length + strspn(text + length, BLANKS);
}

/* The word's next place, from `from` on, or NULL. */
static const char *find_word(const char *text, const char *from, const char *word)
{
    for (; (from = strstr(from, word)); from++)
        if ((from == text || !is_in_name(from[-1])) && after_word(from, word))
            return from;
    return NULL;
}

static const char *find_declaration(const char *text, const char *keyword, const char *name)
{
    for (const char *at = text; (at = find_word(text, at, keyword)); at++)
        if (after_word(after_word(at, keyword), name))
            return at;
    return NULL;
}

/* The argument of an attribute of the declaration at `at`, or NULL. */
static const char *find_attribute(const char *text, const char *at, const char *name)
{
    for (; at > text && !strchr(";{}", at[-1]); at--) {
        const char *rest = at[-1] == '@' ? after_word(at, name) : NULL;
        if (rest)
            return after_word(rest, "(");
    }
    return NULL;
}

ktune_status wgsl_expand(const program_source *source, blob *out_text)
{
    text text;
    TRY(text_begin(&text));
    print_without_comments(text.stream, source->text);
    for (size_t i = 0; i < source->constant_count; i++) {
        const char *name = source->constants[i].name;
        if (!find_declaration(source->text, "override", name) &&
            find_word(source->text, source->text, name))
            fprintf(text.stream, "\nconst %s = %s;", name, source->constants[i].text);
    }
    return text_end(&text, out_text);
}

static ktune_status add_resource(const char *text, const char *at, uint32_t type,
                                 wgsl_interface *interface)
{
    const char *group = find_attribute(text, at, "group"),
               *binding = find_attribute(text, at, "binding");
    if (!group || !binding || !isdigit((unsigned char)*group) || !isdigit((unsigned char)*binding))
        return fail(KTUNE_COMPILE_FAILED,
                    "a buffer needs @group and @binding, as plain numbers: %.*s",
                    (int)strcspn(at, ";"), at);
    if (interface->resource_count == MAX_ARGS)
        return fail(KTUNE_OVER_LIMIT, "it has over %d bindings", MAX_ARGS);
    interface->resources[interface->resource_count++] = (wgsl_resource){
        (uint32_t)strtoul(group, NULL, 0), (uint32_t)strtoul(binding, NULL, 0), type};
    return KTUNE_OK;
}

ktune_status wgsl_reflect(const char *text, const program_source *source,
                          wgsl_interface *out_interface)
{
    for (const char *at = text; (at = find_word(text, at, "var")); at++) {
        const char *space = after_word(after_word(at, "var"), "<"),
                   *rest = space ? after_word(space, "storage") : NULL;
        const char *access = rest ? after_word(rest, ",") : NULL;
        if (rest || (space && after_word(space, "uniform")))
            TRY(add_resource(text, at,
                             !rest                                        ? BINDS_UNIFORM
                             : access && after_word(access, "read_write") ? BINDS_STORAGE
                                                                          : BINDS_READ_ONLY,
                             out_interface));
    }
    for (size_t i = 0; i < source->constant_count; i++) {
        const program_constant *constant = &source->constants[i];
        const char *at = find_declaration(text, "override", constant->name),
                   *id = at ? find_attribute(text, at, "id") : NULL;
        wgpu_text key = id ? (wgpu_text){id, strspn(id, "0123456789")}
                           : (wgpu_text){constant->name, strlen(constant->name)};
        if (at)
            out_interface->overrides[out_interface->override_count++] =
                (wgpu_override){NULL, key, constant->number};
    }
    return KTUNE_OK;
}
