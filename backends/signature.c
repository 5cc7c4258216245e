#include "backends/signature.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/support/text.h"

static bool scalar_conflicts(const dtype_traits *given, const dtype_traits *taken, bool converts)
{
    bool is_half = given->mantissa_bits && given->size == 2;
    if (is_half)
        return taken->size != 2;
    if (converts)
        return given->mantissa_bits && !taken->mantissa_bits;
    return given->size != taken->size || !given->mantissa_bits != !taken->mantissa_bits;
}

static bool buffer_conflicts(const dtype_traits *given, const dtype_traits *taken, bool is_vector)
{
    if (given->size == 1 || taken->size == 1 || (is_vector && given->size == 2))
        return false;
    if (!given->mantissa_bits && taken->mantissa_bits)
        return given->size != 2 || taken->size != 2;
    if (given->mantissa_bits && !taken->mantissa_bits)
        return taken->is_signed && !is_vector && !(given->size == 2 && taken->size == 2);
    return given->size != taken->size && (given->mantissa_bits || !is_vector);
}

bool parameter_conflicts(const program_arg *arg, parameter parameter, bool converts)
{
    bool is_pointer = arg->kind != ARG_SCALAR || (converts && arg->lanes > 1);
    if (arg->kind == ARG_TENSOR_MAP)
        return false;
    if (is_pointer != parameter.is_pointer)
        return true;
    if (!parameter.type)
        return false;
    return is_pointer
               ? buffer_conflicts(&dtypes[arg->type], &dtypes[parameter.type], parameter.is_vector)
               : scalar_conflicts(&dtypes[arg->type], &dtypes[parameter.type], converts);
}

void arg_describe(const program_arg *arg, char text[MAX_VALUE_TEXT])
{
    snprintf(text, MAX_VALUE_TEXT, arg->is_sampler ? "%s" : "%s of %s",
             arg->is_sampler           ? "a sampler"
             : is_image(arg)           ? "an image"
             : arg->kind == ARG_SCALAR ? "a scalar"
             : arg->kind == ARG_LOCAL  ? "local memory"
                                       : "a buffer",
             dtypes[arg->type].name);
}

size_t pack_struct(const program_arg *args, size_t count, const launch_arg *values,
                   uint8_t *out_bytes)
{
    size_t end = 0, widest = 1;
    for (size_t i = 0; i < count && (i == 0 || args[i].continues); i++) {
        size_t size = dtypes[args[i].type].size;
        widest = max_u64(widest, size);
        end = round_up(end, size) + size;
        if (values)
            memcpy(out_bytes + end - size, values[i].scalar, size);
    }
    return round_up(end, widest);
}

/* ---- Assertions ---- */

/* KT_CODE gives a parameter's type as the place of a bit: its dtype, plus POINTER for a pointer. */
enum { POINTER = 16 };

static const struct {
    const char *name;
    ktune_dtype type;
} c_types[] = {{"float", KTUNE_F32},     {"double", KTUNE_F64},
               {"short", KTUNE_I16},     {"unsigned short", KTUNE_U16},
               {"int", KTUNE_I32},       {"unsigned", KTUNE_U32},
               {"long", KTUNE_I64},      {"unsigned long", KTUNE_U64},
               {"long long", KTUNE_I64}, {"unsigned long long", KTUNE_U64}};

static void print_code_in_c(FILE *stream)
{
    fputs("#define KT_CODE(x) _Generic(x, ", stream);
    for (size_t i = 0; i < COUNT_OF(c_types); i++)
        fprintf(stream, "%1$s: %2$d, %1$s *: %3$d, const %1$s *: %3$d, ", c_types[i].name,
                c_types[i].type, POINTER + c_types[i].type);
    fprintf(stream,
            "default: __builtin_classify_type(x) == __builtin_classify_type((void *)0) ? %d : 0)\n",
            POINTER);
}

static void print_code_in_cpp(FILE *stream, bool is_cuda)
{
    fprintf(stream, "#define KT_PLACE %s\n", is_cuda ? "__device__" : "");
    fputs("template <int N> struct kt_code { enum { value = N }; };\n"
          "template <class T> KT_PLACE kt_code<0> kt_code_of(const T &);\n",
          stream);
    fprintf(stream, "template <class T> KT_PLACE kt_code<%d> kt_code_of(T *);\n", POINTER);
    for (size_t i = 0; i < COUNT_OF(c_types); i++)
        fprintf(stream,
                "KT_PLACE kt_code<%2$d> kt_code_of(%1$s); KT_PLACE kt_code<%3$d> "
                "kt_code_of(%1$s *); "
                "KT_PLACE kt_code<%3$d> kt_code_of(const %1$s *);\n",
                c_types[i].name, c_types[i].type, POINTER + c_types[i].type);
    fputs("#define KT_CODE(x) decltype(kt_code_of(x))::value\n", stream);
}

static uint32_t conflicting_codes(const program_arg *arg, bool converts)
{
    uint32_t codes = 0;
    for (uint32_t code = 0; code < 2 * POINTER; code++)
        codes |= (uint32_t)parameter_conflicts(
                     arg, (parameter){(ktune_dtype)(code % POINTER), code >= POINTER}, converts)
                 << code;
    return codes;
}

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Past spaces, comments and a string. */
static const char *skip_inert(const char *text)
{
    for (;;) {
        const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
        if (end)
            text = end + 2;
        else if (strncmp(text, "//", 2) == 0)
            text = strchrnul(text, '\n');
        else if (*text == '"' && text[1 + strcspn(text + 1, "\"\n")] == '"')
            text += 2 + strcspn(text + 1, "\"\n");
        else if (isspace((unsigned char)*text))
            text++;
        else
            return text;
    }
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    while (is_in_name(text[length]))
        length++;
    return length ? length : *text != '\0';
}

/* Each parameter's name. Its length is 0 where the declaration is not a plain one. */
typedef struct name_list {
    const char *starts[MAX_ARGS];
    size_t lengths[MAX_ARGS], count;
} name_list;

/* From after the opening parenthesis. Gives the end of the opening brace, or NULL if this is no
 * definition that can be read. */
static const char *read_parameters(const char *text, name_list *out_names)
{
    size_t tokens = 0;
    int depth = 0;
    bool is_plain = true;
    *out_names = (name_list){.count = 1};
    for (; *(text = skip_inert(text)) && (depth > 0 || *text != ')'); text += token_length(text)) {
        size_t last = out_names->count - 1;
        if (strchr("#;{", *text) || (*text == ',' && depth == 0 && out_names->count == MAX_ARGS))
            return NULL;
        depth += (strchr("([<", *text) != NULL) - (strchr(")]>", *text) != NULL);
        is_plain &= *text != '(' && *text != '=';
        if (*text == ',' && depth == 0) {
            out_names->count++;
            tokens = 0;
            is_plain = true;
        } else if (depth == 0 && *text != ']') {
            out_names->starts[last] = text;
            out_names->lengths[last] =
                is_plain && tokens++ > 0 && is_in_name(*text) ? token_length(text) : 0;
        }
    }
    text = *text ? skip_inert(text + 1) : text;
    return *text == '{' ? text + 1 : NULL;
}

/* A parameter may have no name, and then its type's last word stands there. */
static bool is_named(const name_list *names, size_t index)
{
    char word[MAX_VALUE_TEXT];
    SET_TEXT(word, " %.*s ", (int)names->lengths[index],
             names->starts[index] ? names->starts[index] : "");
    return names->lengths[index] > 0 && !strstr(word, "_t ") &&
           !strstr(
               " char short int long float double unsigned const restrict __restrict __restrict__ ",
               word);
}

static bool is_in_c(const program_source *source)
{
    return source->language == LANGUAGE_HOST && !file_is_cpp(source->file);
}

static void print_assertions(FILE *stream, const program_source *source, const name_list *names)
{
    size_t passed = count_parameters(source);
    for (size_t i = 0, place = 0; passed == names->count && i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        char given[MAX_VALUE_TEXT];
        if (arg->kind == ARG_SYMBOL || arg->continues || !is_named(names, place++) || arg->opens)
            continue;
        arg_describe(arg, given);
        fprintf(stream,
                " %1$s(!(%2$" PRIu32
                "U >> (KT_CODE(%4$.*3$s)) & 1), \"the argument %5$s is %6$s in the "
                "manifest, which does not suit the parameter %4$.*3$s\");",
                is_in_c(source) ? "_Static_assert" : "static_assert",
                conflicting_codes(arg, source->language == LANGUAGE_HOST),
                (int)names->lengths[place - 1], names->starts[place - 1], arg->name, given);
    }
}

void print_with_assertions(FILE *stream, const program_source *source)
{
    const char *entry = source->entry, *printed = source->text;
    size_t length = strcspn(entry, "< ");
    for (const char *colon; (colon = memchr(entry, ':', length));) {
        length -= (size_t)(colon + 1 - entry);
        entry = colon + 1;
    }
    if (is_in_c(source))
        print_code_in_c(stream);
    else
        print_code_in_cpp(stream, is_cuda_or_hip(source->language));
    fprintf(stream, "#line 1 \"%s\"\n", source->file);

    for (const char *next = printed; *(next = skip_inert(next)); next += token_length(next)) {
        name_list names;
        if (token_length(next) != length || strncmp(next, entry, length) != 0)
            continue;
        const char *after = skip_inert(next + length);
        const char *body =
            *after == '(' && next >= printed ? read_parameters(after + 1, &names) : NULL;
        if (!body)
            continue;
        fwrite(printed, 1, (size_t)(body - printed), stream);
        print_assertions(stream, source, &names);
        printed = body;
    }
    fprintf(stream, "%s\n", printed);
}
