/* Reads a kernel's parameters from its preprocessed text, and follows the typedefs in them. */
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "tuner/draft/draft.h"
#include "tuner/draft/tokens.h"

enum { MOST_TYPEDEF_DEPTH = 16 };

typedef struct span {
    size_t first, end;
} span;

typedef struct c_type {
    ktune_dtype element;
    uint32_t lanes;
    bool is_unsigned, is_pointer, is_const, is_local, is_complex;
    const char *name; /* the first word that is not the language's own */
    span members;     /* of a struct */
} c_type;

static bool read_number_type(const char *word, c_type *type)
{
    static const struct {
        const char *words;
        ktune_dtype type;
    } types[] = {{"float", KTUNE_F32},
                 {"double", KTUNE_F64},
                 {"half __half", KTUNE_F16},
                 {"__nv_bfloat16 nv_bfloat16", KTUNE_BF16},
                 {"char int8_t", KTUNE_I8},
                 {"uchar uint8_t bool", KTUNE_U8},
                 {"short int16_t", KTUNE_I16},
                 {"ushort uint16_t", KTUNE_U16},
                 {"int int32_t", KTUNE_I32},
                 {"uint uint32_t", KTUNE_U32},
                 {"long longlong int64_t ptrdiff_t", KTUNE_I64},
                 {"ulong ulonglong uint64_t size_t", KTUNE_U64}};
    size_t letters = strcspn(word, "0123456789");
    bool is_vector = is_one_of(word + letters, "2 3 4 8 16");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!is_one_of(word, types[i].words) &&
            !(is_vector && is_one_of(keep_copy(word, letters), types[i].words)))
            continue;
        if (!type->element || strcmp(word, "int") != 0) /* as in `long int` */
            type->element = types[i].type;
        type->lanes =
            is_one_of(word, types[i].words) ? 1 : (uint32_t)strtoul(word + letters, NULL, 10);
        return true;
    }
    return false;
}

/* What stands before the name in its typedef, or its struct's definition; or else nothing. */
static span find_definition(tokens code, const char *name, size_t before)
{
    for (size_t i = 0; i < before; i++) {
        if (token_is(code, i, "struct") && token_is(code, i + 1, name) &&
            token_is(code, i + 2, "{"))
            return (span){i + 2, closing_bracket(code, i + 2) + 1};
        size_t end = i;
        while (token_is(code, i, "typedef") && end < before && !token_is(code, end, ";"))
            end = (token_is(code, end, "{") ? closing_bracket(code, end) : end) + 1;
        if (end > i && token_is(code, end - 1, name))
            return (span){i + 1, end - 1};
    }
    return (span){0};
}

static void read_type(const draft *draft, tokens code, span words, int depth, c_type *type)
{
    for (size_t i = words.first; i < words.end; i++) {
        const char *word = token_at(code, i);
        const draft_param *param = draft_find_param(draft, word);
        type->is_const |= !type->is_pointer && is_one_of(word, "const __constant constant");
        type->is_local |= is_one_of(word, "__local local");
        type->is_unsigned |= strcmp(word, "unsigned") == 0;
        type->is_complex |= is_one_of(word, "complex _Complex");
        type->is_pointer |= is_one_of(word, "* [");
        if (*word == '{')
            type->members = (span){i + 1, closing_bracket(code, i)};
        if (is_one_of(word, "{ ( ["))
            i = closing_bracket(code, i);
        if (!is_word(word) ||
            read_number_type(param && param->is_type ? draft_value_of(param) : word, type) ||
            word[0] == '_' ||
            is_one_of(word, "const constant local global private unsigned signed struct restrict "
                            "volatile std read_only write_only"))
            continue;
        type->name = type->name                        ? type->name
                     : token_is(code, i - 1, "struct") ? keep_format("struct %s", word)
                                                       : word;
        if (depth < MOST_TYPEDEF_DEPTH && !token_is(code, i + 1, "{"))
            read_type(draft, code, find_definition(code, word, words.first), depth + 1, type);
    }
}

static draft_arg *add_arg(draft *draft, const char *name, c_type type)
{
    draft_arg *arg = draft_add_arg(draft, name);
    ktune_dtype element = type.element ? type.element : type.is_unsigned ? KTUNE_I32 : KTUNE_F32;
    arg->declared.type = type.is_unsigned && dtypes[element].is_signed
                             ? dtype_named(keep_format("u%s", dtypes[element].name + 1))
                             : element;
    arg->declared.kind = !type.is_pointer ? ARG_SCALAR : type.is_local ? ARG_LOCAL : ARG_BUFFER;
    arg->declared.lanes = type.is_complex ? 2 : max_u64(type.lanes, 1);
    arg->declared.writable = !type.is_const;
    arg->unknown_type = type.element || type.is_unsigned ? NULL : type.name ? type.name : "nothing";
    return arg;
}

/* Members may share a type, as in `float x, y;`. */
static void add_members(draft *draft, tokens code, c_type whole)
{
    size_t first = draft->arg_count;
    c_type type = {0};
    for (size_t i = whole.members.first, start = i; i < whole.members.end; i++) {
        if (!token_is(code, i, ", ;"))
            continue;
        if (!token_is(code, start - 1, ",")) {
            type = (c_type){0};
            read_type(draft, code, (span){start, i - 1}, 0, &type);
        }
        if (type.is_pointer || type.lanes != 1 || !is_word(code.items[i - 1]))
            input_reject(draft->file,
                         "%s is passed by value, and has a member that is no plain number",
                         whole.name);
        program_arg *member = &add_arg(draft, code.items[i - 1], type)->declared;
        member->continues = draft->arg_count > first + 1;
        member->opens = member->continues ? NULL : whole.name;
        start = i + 1;
    }
}

/* The argument's name follows the words. */
static void add_image_or_sampler(draft *draft, tokens code, span words, const char *type)
{
    if (!is_one_of(type, "sampler_t image1d_t image2d_t image3d_t"))
        input_reject(draft->file, "ktune can't supply an argument of type %s", type);
    draft_arg *arg = draft_add_arg(draft, token_at(code, words.end));
    arg->declared.is_sampler = strcmp(type, "sampler_t") == 0;
    arg->declared.kind = arg->declared.is_sampler ? ARG_SCALAR : ARG_IMAGE;
    arg->declared.type = KTUNE_F32;
    arg->image_axes = arg->declared.is_sampler ? 0 : (size_t)(type[strlen("image")] - '0');
    arg->unknown_type = type;
    for (size_t i = words.first; i < words.end; i++)
        arg->declared.writable |= token_is(code, i, "write_only __write_only");
}

static void add_parameter(draft *draft, tokens code, span words)
{
    size_t name = words.first;
    while (name + 1 < words.end && !token_is(code, name + 1, "[ ="))
        name++;
    if (token_is(code, words.first, "void") && words.end == words.first + 1)
        return;
    c_type type = {0};
    bool is_array = token_is(code, name + 1, "["),
         is_named = is_word(code.items[name]) && name > words.first;
    read_type(draft, code, (span){words.first, name + !is_named}, 0, &type);
    type.is_pointer |= is_array;
    if (draft->language == LANGUAGE_OPENCL && type.name && !type.is_pointer && !type.members.end &&
        !type.element &&
        (strncmp(type.name, "image", 5) == 0 || strcmp(type.name, "sampler_t") == 0))
        add_image_or_sampler(draft, code, (span){words.first, name}, type.name);
    else if (type.members.end && !type.is_pointer)
        add_members(draft, code, type);
    else
        add_arg(draft, is_named ? code.items[name] : "", type);
}

/* Its types become float, and its numbers parameters. */
static void read_template(draft *draft, tokens code, size_t opening)
{
    const char *list = "";
    for (size_t i = opening + 1, start = i, end = closing_bracket(code, opening);
         i <= end && i < code.count; i++) {
        if (i < end && !token_is(code, i, ","))
            continue;
        bool has_usual = token_is(code, i - 2, "=");
        draft_param *param = draft_add_param(draft, code.items[i - (has_usual ? 3 : 1)]);
        param->usual = has_usual ? code.items[i - 1] : NULL;
        param->is_type = token_is(code, start, "typename class");
        list = keep_format("%s%s%s", list, list[0] ? ", " : "", param->name);
        start = i + 1;
    }
    draft->entry = keep_format("%s<%s>", draft->name, list);
}

/* From the text before the preprocessor, in which they are still the parameters' names. */
static void read_required_workgroup(draft *draft)
{
    tokens raw = tokens_of(draft->text);
    for (size_t i = 0, list = 0; i < raw.count; i++) {
        if (token_is(raw, i, "{ ;"))
            list = 0;
        if (token_is(raw, i, "reqd_work_group_size") && token_is(raw, i + 7, ")"))
            list = i + 2;
        for (size_t axis = 0; list && token_is(raw, i, draft->name) && axis < 3; axis++)
            if (!is_word(raw.items[list + 2 * axis]) ||
                draft_find_param(draft, raw.items[list + 2 * axis]))
                draft->workgroup[axis] = raw.items[list + 2 * axis];
    }
}

static size_t count_axes(tokens code)
{
    size_t axes = 1;
    for (size_t i = 0; i < code.count; i++)
        if (token_is(code, i,
                     "get_global_id get_group_id blockIdx gl_GlobalInvocationID gl_WorkGroupID"))
            axes = max_u64(axes, token_is(code, i + 2, "2 z")   ? 3
                                 : token_is(code, i + 2, "1 y") ? 2
                                                                : 1);
    return axes;
}

/* A function's definition: where it begins, and where its name is. */
static bool is_entry(const draft *draft, tokens code, span head)
{
    bool is_marked = false, is_hidden = false;
    for (size_t i = head.first; i < head.end; i++) {
        is_marked |= token_is(code, i, "__kernel kernel __global__");
        is_hidden |= token_is(code, i, "static inline");
    }
    return draft->language == LANGUAGE_HOST ? !is_hidden && !token_is(code, head.end, "main")
                                            : is_marked;
}

static span find_entry(draft *draft, tokens code, const char *wanted)
{
    span found = {0};
    for (size_t i = 0, start = 0; i < code.count; i++) {
        size_t end = token_is(code, i + 1, "(") ? closing_bracket(code, i + 1) : i;
        if (end > i && is_word(code.items[i]) && token_is(code, end + 1, "{")) {
            if (is_entry(draft, code, (span){start, i}) && !found.end &&
                (!wanted || token_is(code, i, wanted)))
                found = (span){start, i};
            else if (is_entry(draft, code, (span){start, i}))
                draft->other_entries =
                    draft->other_entries
                        ? keep_format("%s, %s", draft->other_entries, code.items[i])
                        : code.items[i];
            i = closing_bracket(code, end + 1);
        }
        start = token_is(code, i, "; }") || token_at(code, i)[0] == '\n' ? i + 1 : start;
    }
    if (!found.end)
        input_reject(
            draft->file, "it has no kernel%s%s", wanted ? keep_format(" '%s'", wanted) : "",
            draft->other_entries ? keep_format("; there are %s", draft->other_entries) : "");
    return found;
}

void draft_read_signature(draft *draft, const char *preprocessed, const char *wanted)
{
    tokens code = tokens_of(preprocessed);
    draft->axes = count_axes(code);
    if (draft->language == LANGUAGE_GLSL)
        return;
    span head = find_entry(draft, code, wanted);
    draft->name = draft->entry = code.items[head.end];
    for (size_t i = head.first; i < head.end; i++)
        if (token_is(code, i, "template"))
            read_template(draft, code, i + 1);
    size_t end = closing_bracket(code, head.end + 1);
    for (size_t i = head.end + 2, start = i; i <= end; i++) {
        if (token_is(code, i, "( [ <"))
            i = closing_bracket(code, i);
        if ((i == end || token_is(code, i, ",")) && i > start) {
            add_parameter(draft, code, (span){start, i});
            start = i + 1;
        }
    }
    read_required_workgroup(draft);
}
