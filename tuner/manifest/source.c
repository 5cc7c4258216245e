#include "tuner/manifest/source.h"

#include <ctype.h>
#include <inttypes.h>

#include "backends/support/hash.h"

enum { MAX_SOURCES = 64, MAX_INCLUDE_DEPTH = 32, MAX_INCLUDES = 16384 };

typedef struct expansion {
    const node *root;
    const char *const *folders;
    size_t folder_count, depth, include_count;
    uint64_t open[MAX_INCLUDE_DEPTH]; /* the hashes of the files being expanded */
    text out, helpers;
    bool hoists;         /* .kh files, into `helpers` */
    const char *hoisted; /* the hashes of those */
} expansion;

const char *source_label(const char *path)
{
    char *label = keep_format("%s", basename(path));
    for (char *c = label; *c; c++)
        *c = (char)(*c == '"' || *c == '\\' || (unsigned char)*c < ' ' ? '_' : *c);
    return label;
}

bool source_mentions(const char *text, const char *name)
{
    for (const char *at = text; at && (at = strstr(at, name)); at++) {
        unsigned char before = at == text ? ' ' : at[-1], after = at[strlen(name)];
        if (!isalnum(before) && before != '_' && !isalnum(after) && after != '_')
            return true;
    }
    return false;
}

/* What follows a directive of that name, or NULL if the line is none. */
static const char *directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line++ != '#')
        return NULL;
    line += strspn(line, " \t");
    return strncmp(line, name, strlen(name)) == 0
               ? line + strlen(name) + strspn(line + strlen(name), " \t")
               : NULL;
}

static bool ends_in_comment(const char *line, size_t length, bool in_comment)
{
    bool in_string = false;
    for (size_t i = 0; i + 1 < length; i++) {
        in_string ^= !in_comment && line[i] == '"';
        if (!in_comment && !in_string && !strncmp(line + i, "//", 2))
            break;
        if (!in_string && !strncmp(line + i, in_comment ? "*/" : "/*", 2)) {
            in_comment = !in_comment;
            i++;
        }
    }
    return in_comment;
}

const char *source_fixed_macros(const char *text)
{
    const char *names = "";
    int depth = 0;
    bool in_comment = false;
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, "\n");
        const char *name = in_comment || depth > 0 ? NULL : directive(text, "define");
        if (name)
            names = keep_format("%.*s %s", (int)strcspn(name, " \t\n("), name, names);
        if (!in_comment)
            depth += (directive(text, "if") != NULL) - (directive(text, "endif") != NULL);
        in_comment = ends_in_comment(text, length, in_comment);
    }
    return names;
}

static const char *find_include(const expansion *expansion, const char *from, const char *spec)
{
    if (spec && isalpha((unsigned char)*spec))
        input_reject(from, "an #include of a macro can't be followed, so an edit to its file would "
                           "go unnoticed; choose among includes with #if");
    if (!spec || (*spec != '"' && *spec != '<'))
        return NULL;
    const char *name = keep_copy(spec + 1, strcspn(spec + 1, "\">\n"));
    if (*spec == '"' && input_find(input_path(from, name)))
        return input_path(from, name);
    for (size_t i = 0; i < expansion->folder_count; i++) {
        const char *path = keep_format("%s/%s", expansion->folders[i], name);
        if (input_find(path))
            return path;
    }
    return NULL;
}

/* The file with plain line ends, however it was saved. */
static const char *read_text(const expansion *expansion, const char *path)
{
    const char *contents = input_text(expansion->root->where, path);
    char *text = keep(strlen(contents) + 1, 1), *end = text;
    for (const char *c = contents; *c; c++)
        if (*c != '\r' || c[1] != '\n')
            *end++ = (char)(*c == '\r' ? '\n' : *c);
    return text;
}

/* CLBlast, for one, wraps its kernels so that C++ can include them as strings. */
static bool is_raw_string_marker(const char *path, const char *line)
{
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t\n");
    const char *rest = line + length + strspn(line + length, " \t");
    return length <= 3 && (!*rest || *rest == '\n') &&
           is_one_of(keep_copy(line, length), "R\"( )\" )\";") &&
           !is_one_of(strrchr(keep_format(".%s", path), '.'), ".c .cc .cpp .cxx .cu .cuh .h .hpp");
}

static bool is_hoisted(const expansion *expansion, const char *path)
{
    return expansion->hoists && expansion->depth > 0 &&
           is_one_of(strrchr(keep_format(".%s", path), '.'), ".kh");
}

static void expand_file(expansion *expansion, const char *path, FILE *out)
{
    const char *text = read_text(expansion, path), *label = source_label(path);
    uint64_t hash = hash_text(0, text);
    if (is_hoisted(expansion, path)) {
        const char *word = keep_format("%" PRIx64, hash);
        if (is_one_of(word, expansion->hoisted))
            return;
        expansion->hoisted = keep_format("%s %s", word, expansion->hoisted);
        out = expansion->helpers.stream;
    }
    for (size_t i = 0; i < expansion->depth; i++)
        if (expansion->open[i] == hash)
            return; /* a header's guard would skip it here */
    if (expansion->depth == MAX_INCLUDE_DEPTH || ++expansion->include_count > MAX_INCLUDES ||
        (uint64_t)ftell(out) > MAX_INPUT_BYTES)
        input_reject(path, "includes may nest %d deep, and come to %d files and 16 MiB",
                     MAX_INCLUDE_DEPTH, MAX_INCLUDES);
    bool included = expansion->depth > 0, once = included && strstr(text, "#pragma once"),
         in_comment = false;
    if (once)
        fprintf(out, "#ifndef " ONCE_PREFIX "%" PRIx64 "\n#define " ONCE_PREFIX "%" PRIx64 "\n",
                hash, hash);
    if (included)
        fprintf(out, "#line 1 \"%s\"\n", label);
    expansion->open[expansion->depth++] = hash;

    for (size_t number = 1, length; *text; text += length + (text[length] != '\0'), number++) {
        length = strcspn(text, "\n");
        const char *include =
            in_comment ? NULL : find_include(expansion, path, directive(text, "include"));
        bool is_dropped =
            !in_comment && (!strncmp(text, "#pragma once", 12) || is_raw_string_marker(path, text));
        /* A skipped #if hides the #line after an include, so each branch states its line anew. */
        bool restate = !in_comment && expansion->include_count > 1 &&
                       (directive(text, "endif") || directive(text, "else"));
        if (include)
            expand_file(expansion, include, out);
        else
            fprintf(out, "%.*s\n", is_dropped ? 0 : (int)length, text);
        in_comment = ends_in_comment(text, length, in_comment);
        if (include || (restate && !in_comment))
            fprintf(out, "#line %zu \"%s\"\n%s", number + !in_comment, label,
                    in_comment ? "/*\n" : "");
    }
    expansion->depth--;
    if (once)
        fputs("#endif\n", out);
}

const node *source_main(const node *source)
{
    size_t count = node_length(source, MAX_SOURCES);
    if (count == 0)
        input_reject(source->where, "the list of sources is empty");
    return node_item(source, count - 1);
}

static void expand_root(void *state)
{
    expansion *expansion = state;
    size_t count = node_length(expansion->root, MAX_SOURCES);
    for (size_t i = 0; i < count; i++) {
        const char *path = node_path(node_item(expansion->root, i));
        /* A shader's #version must come before any #line. */
        if (count > 1 && !strstr(read_text(expansion, path), "#version"))
            fprintf(expansion->out.stream, "#line 1 \"%s\"\n", source_label(path));
        expand_file(expansion, path, expansion->out.stream);
    }
}

const char *source_expand_body(const node *path, const char *const *folders, size_t folder_count,
                               const char **out_helpers)
{
    expansion expansion = {path, folders, folder_count, .hoists = out_helpers != NULL,
                           .hoisted = ""};
    keep_begin(&expansion.out);
    keep_begin(&expansion.helpers);
    ktune_status status = input_try(expand_root, &expansion);
    const char *body = keep_end(&expansion.out), *helpers = keep_end(&expansion.helpers);
    input_require(NULL, status);
    if (out_helpers)
        *out_helpers = helpers[0] ? helpers : NULL;
    return body;
}
