#include "tuner/foreign/t1.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/foreign/json.h"
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parse.h"
#include "tuner/search/space.h"

typedef struct translation {
    const char *path;
    bool space_only;
    json_t *manifest, *params; /* the second maps each name to the text of its values */
    const node *document;
} translation;

bool is_t1_path(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && is_one_of(ending, ".json .JSON .gz");
}

static const char *replace(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, old);
    return at ? keep_format("%.*s%s%s", (int)(at - text), text, new,
                            replace(at + strlen(old), old, new))
              : text;
}

/* In T1, ProblemSize[i] is a size, and max(NAME) is the greatest value of a parameter. */
static const char *expression(const translation *translation, const json_t *written)
{
    const char *text = json_spell(written), *name;
    json_t *values;
    for (int axis = 0; axis < 10; axis++)
        text = replace(text, keep_format("ProblemSize[%d]", axis), keep_format("size%d", axis));
    json_object_foreach(translation->params, name, values)
        if (json_is_string(values))
            text = replace(text, keep_format("max(%s)", name),
                           keep_format("max(%s)", json_string_value(values)));
    return text;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_string(text));
}

static json_t *add(json_t *object, const char *key, json_t *child)
{
    json_object_set_new(object, key, child);
    return child;
}

static bool has_value(const char *list, const char *sought)
{
    size_t count, one;
    const value *values = parse_values(&(node){.text = list, .where = "Values"}, &count);
    const value *wanted = parse_values(&(node){.text = sought, .where = "Default"}, &one);
    while (count > 0 && !value_equal(values[count - 1], *wanted))
        count--;
    return count > 0;
}

static void translate_space(translation *translation, const json_t *space)
{
    json_t *defaults = add(translation->manifest, "default", json_object()),
           *constraints = add(translation->manifest, "constraints", json_array()), *item;
    size_t i;
    translation->params = add(translation->manifest, "params", json_object());
    json_array_foreach(json_object_get(space, "TuningParameters"), i, item) {
        const char *name = json_text(item, "Name", NULL);
        json_t *values = json_object_get(item, "Values"),
               *chosen = json_object_get(item, "Default");
        if (!name || !values || json_object_get(translation->params, name))
            input_reject(NULL, "tuning parameter %zu needs Values, and a Name of its own", i + 1);
        json_object_set(translation->params, name, values);
        const char *preferred =
            json_spell(json_is_array(chosen) ? json_array_get(chosen, 0) : chosen);
        if (preferred[0] && json_is_string(values) &&
            has_value(json_string_value(values), preferred))
            set_text(defaults, name, preferred);
    }
    json_array_foreach(json_object_get(space, "Conditions"), i, item)
        json_array_append_new(
            constraints, json_string(expression(translation, json_object_get(item, "Expression"))));
}

static void translate_sizes(const translation *translation, const json_t *kernel)
{
    json_t *sizes = json_object_get(kernel, "ProblemSize"),
           *shape = add(translation->manifest, "shapes", json_object()), *item;
    size_t i;
    if (json_is_integer(sizes))
        json_object_set(shape, "size0", sizes);
    json_array_foreach(sizes, i, item)
        json_object_set(shape, keep_format("size%zu", i), item);
}

/* GridDiv, where a file has it, divides the problem's size. Else the global size counts threads for
 * OpenCL, and groups for the other APIs. */
static const char *groups_along(const translation *translation, const json_t *kernel, size_t axis,
                                const char *local)
{
    const char *letter = keep_format("%c", "XYZ"[axis]), *divisor = "1";
    json_t *divisors = json_object_get(kernel, keep_format("GridDiv%s", letter)),
           *global = json_object_get(json_object_get(kernel, "GlobalSize"), letter), *item;
    size_t i;
    json_array_foreach(divisors, i, item)
        divisor = keep_format("%s * (%s)", divisor, expression(translation, item));
    if (divisors && json_object_get(kernel, "ProblemSize"))
        return keep_format("ceil(size%zu / (%s))", axis, divisor);
    bool counts_threads =
        strcmp(json_text(kernel, "GlobalSizeType", json_text(kernel, "Language", "")), "OpenCL") ==
        0;
    return keep_format("ceil((%s) / (%s))", global ? expression(translation, global) : "1",
                       counts_threads ? local : "1");
}

static void translate_grid(const translation *translation, const json_t *kernel)
{
    json_t *workgroup = add(translation->manifest, "workgroup", json_array()),
           *groups = add(translation->manifest, "groups", json_array());
    for (size_t axis = 0; axis < 3; axis++) {
        const json_t *size =
            json_object_get(json_object_get(kernel, "LocalSize"), keep_format("%c", "XYZ"[axis]));
        const char *local = size ? expression(translation, size) : "1";
        json_array_append_new(workgroup, json_string(local));
        json_array_append_new(groups, json_string(groups_along(translation, kernel, axis, local)));
    }
}

static const char *type_of(const json_t *argument)
{
    static const char *const types[][2] = {
        {"bool uint8 uchar", "u8"}, {"int8 char", "i8"},      {"uint16 ushort", "u16"},
        {"int16 short", "i16"},     {"uint32 uint", "u32"},   {"int32 int", "i32"},
        {"uint64 ulong", "u64"},    {"int64 long", "i64"},    {"half float16", "f16"},
        {"float float32", "f32"},   {"double float64", "f64"}};
    const char *name = json_text(argument, "Type", "");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_one_of(name, types[i][0]))
            return types[i][1];
    input_reject(NULL, "an argument has the type '%s', which ktune cannot supply", name);
}

static void translate_buffer(const translation *translation, const json_t *from, bool is_cuda,
                             json_t *arg)
{
    const char *access = json_text(from, "AccessType", "ReadWrite"),
               *fill = json_text(from, "FillType", "Random");
    set_text(arg, "size", expression(translation, json_object_get(from, "Size")));
    set_text(arg, "access",
             !strcmp(access, "ReadOnly")    ? "in"
             : !strcmp(access, "WriteOnly") ? "out"
                                            : "inout");
    if (is_cuda && strcmp(json_text(from, "MemType", ""), "Constant") == 0)
        set_text(arg, "constant", "also");
    if (strcmp(fill, "Constant") == 0)
        set_text(arg, "fill", expression(translation, json_object_get(from, "FillValue")));
    else if (strcmp(fill, "BinaryRaw") == 0)
        add(arg, "fill", json_pack("{ss}", "file", json_text(from, "DataSource", "")));
    else if (strcmp(fill, "Random") != 0)
        input_reject(NULL,
                     "an argument has the FillType '%s'; there are Constant, Random and BinaryRaw",
                     fill);
}

static void translate_args(const translation *translation, const json_t *kernel, bool is_cuda)
{
    json_t *args = add(translation->manifest, "args", json_array()), *item;
    size_t i;
    json_array_foreach(json_object_get(kernel, "Arguments"), i, item) {
        const char *memory = json_text(item, "MemoryType", "Vector"), *type = type_of(item);
        json_t *arg =
            json_pack("{ss ss}", "name", json_text(item, "Name", keep_format("argument%zu", i)),
                      "type", type);
        json_array_append_new(args, arg);
        if (strcmp(memory, "Scalar") == 0)
            set_text(arg, "value", expression(translation, json_object_get(item, "FillValue")));
        else if (strcmp(memory, "Local") == 0)
            set_text(arg, "local", expression(translation, json_object_get(item, "Size")));
        else
            translate_buffer(translation, item, is_cuda, arg);
        if (strcmp(memory, "Symbol") == 0)
            set_text(arg, "constant", "true");
    }
}

static void translate_kernel(const translation *translation, const json_t *kernel)
{
    json_t *manifest = translation->manifest, *options = add(manifest, "options", json_array()),
           *item;
    const char *language = json_text(kernel, "Language", "");
    bool is_cuda = strcmp(language, "CUDA") == 0;
    size_t i;
    if (!is_one_of(language, "CUDA OpenCL Vulkan C"))
        input_reject(NULL, "its Language is '%s'; there are CUDA, OpenCL, Vulkan and C", language);
    set_text(manifest, "language",
             is_cuda              ? "cuda"
             : language[0] == 'O' ? "opencl"
             : language[0] == 'V' ? "glsl"
                                  : "host");
    set_text(manifest, "source", json_text(kernel, "KernelFile", ""));
    /* Real files give CUDA's C++ standard to OpenCL too. */
    json_array_foreach(json_object_get(kernel, "CompilerOptions"), i, item)
        if (is_cuda || strncmp(json_spell(item), "-std=c++", 8) != 0)
            json_array_append(options, item);
    if (is_cuda && json_object_get(kernel, "SharedMemory"))
        set_text(manifest, "dynamic_shared",
                 expression(translation, json_object_get(kernel, "SharedMemory")));
    translate_grid(translation, kernel);
    translate_args(translation, kernel, is_cuda);
}

static void publish(translation *translation)
{
    const char *name = keep_format("%s, as a manifest", translation->path);
    char *text = must(json_dumps(translation->manifest, JSON_INDENT(1)));
    input_add(name, text, strlen(text));
    free(text);
    translation->document = document_read(NULL, name);
}

/* The default config is the reference, so it must be legal; in real files it often is not. */
static void make_default_legal(translation *translation)
{
    enum { STEPS = 1 << 22 };
    const manifest *manifest = manifest_read(translation->document, false);
    const variant *variant = &manifest->kernel.variants[0];
    static const target host = {.backend = "cpu", .limits[LIMIT_BUFFER] = UINT64_MAX};
    candidate candidate;
    candidate_init(&candidate, &manifest->kernel, variant, &host, &manifest->shapes.items[0].shape);
    if (candidate_check(&candidate) == KTUNE_OK)
        return;
    space space;
    ktune_status status = space_create(&candidate, STEPS, &space);
    for (size_t i = 0; space.listed_count > 0 && i < variant->param_count; i++) {
        char text[MAX_VALUE_TEXT];
        value_format(variant->params[i].values[space.listed[0].choices[i]], text);
        set_text(json_object_get(translation->manifest, "default"), variant->params[i].name, text);
    }
    space_free(&space);
    input_require(NULL, status);
}

static void translate(void *state, json_t *root)
{
    translation *translation = state;
    const json_t *kernel = json_object_get(root, "KernelSpecification"),
                 *space = json_object_get(root, "ConfigurationSpace");
    if (!json_is_object(kernel) || !json_is_object(space))
        input_reject(NULL, "a T1 file has a ConfigurationSpace and a KernelSpecification; results "
                           "go to 'ktune import'");
    const char *empty = keep_format("%s.c", translation->path);
    input_add(empty, "", 0);
    translation->manifest = must(json_pack(
        "{ss ss s[{ss ss si ss}]}", "kernel", json_text(kernel, "KernelName", "kernel"), "source",
        basename(empty), "args", "name", "unused", "type", "f32", "size", 1, "access", "out"));
    translate_space(translation, space);
    translate_sizes(translation, kernel);
    publish(translation);
    if (translation->space_only)
        return;
    make_default_legal(translation);
    translate_kernel(translation, kernel);
    publish(translation);
}

static void read_file(void *state)
{
    json_read(((translation *)state)->path, translate, state);
}

const node *t1_document(const char *path, bool space_only)
{
    translation translation = {.path = path, .space_only = space_only};
    ktune_status status = input_try(read_file, &translation);
    json_decref(translation.manifest);
    input_require(NULL, status);
    return translation.document;
}
