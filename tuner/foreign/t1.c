#include "tuner/foreign/t1.h"

#include <string.h>

#include "kernels/engine/pairs.h"
#include "tuner/foreign/t1_parts.h"
#include "tuner/manifest/input.h"
#include "tuner/manifest/parse.h"
#include "tuner/manifest/values.h"
#include "tuner/search/space.h"
#include "tuner/support/memory.h"

typedef struct translation {
    spot root;
    bool may_lack_source, lacks_source;
    node *manifest, *params;
} translation;

bool is_t1_path(const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    return ending && is_one_of(ending, ".json .JSON .gz");
}

static bool has_value(const node *list, const char *sought)
{
    size_t count, one;
    const value *values = parse_values(list, &count);
    const value *wanted = parse_values(&(node){.text = sought, .where = list->where}, &one);
    while (count > 0 && !value_equal(values[count - 1], *wanted))
        count--;
    return count > 0;
}

static void check_param_type(const node *list, spot parameter)
{
    const char *type =
        spot_word(spot_key(parameter, "Type"), "int uint float double bool string", "string");
    size_t count;
    const value *values = parse_values(list, &count);
    for (const value *next = values; strcmp(type, "string") != 0 && next < values + count; next++) {
        char text[MAX_VALUE_TEXT];
        value_format(*next, text);
        if (next->kind == VALUE_TEXT ||
            (!is_one_of(type, "float double") && next->kind != VALUE_INTEGER) ||
            (strcmp(type, "uint") == 0 && next->integer < 0))
            input_reject(list->where, "%s is not of the Type '%s'", text, type);
    }
}

static void translate_param(const translation *translation, spot parameter, node *defaults)
{
    const char *name = json_text(parameter.json, "Name", NULL);
    spot values = spot_key(parameter, "Values"), chosen = spot_key(parameter, "Default");
    if (!name || !values.json || node_get(translation->params, name))
        input_reject(spot_where(parameter),
                     "a tuning parameter needs Values, and a Name of its own");
    node *list = put_parent(translation->params, name,
                            json_is_array(values.json) ? NODE_LIST : NODE_SCALAR, values);
    list->text = list->kind == NODE_SCALAR ? json_spell(values.json) : NULL;
    for (size_t i = 0; i < json_array_size(values.json); i++)
        put_text(list, NULL, json_spell(spot_item(values, i).json), spot_item(values, i));
    check_param_type(list, parameter);

    const char *preferred =
        json_spell(json_is_array(chosen.json) ? json_array_get(chosen.json, 0) : chosen.json);
    if (preferred[0] && has_value(list, preferred))
        put_text(defaults, name, preferred, chosen);
}

static void translate_space(translation *translation, spot space)
{
    spot parameters = spot_key(space, "TuningParameters"),
         conditions = spot_key(space, "Conditions");
    node *defaults = put_parent(translation->manifest, "default", NODE_MAP, parameters),
         *constraints = put_parent(translation->manifest, "constraints", NODE_LIST, conditions);
    translation->params = put_parent(translation->manifest, "params", NODE_MAP, parameters);
    for (size_t i = 0; i < spot_length(parameters); i++)
        translate_param(translation, spot_item(parameters, i), defaults);
    for (size_t i = 0; i < spot_length(conditions); i++) {
        spot condition = spot_key(spot_item(conditions, i), "Expression");
        put_text(constraints, NULL, t1_expression(translation->params, condition), condition);
    }
}

static void translate_sizes(const translation *translation, spot kernel)
{
    spot sizes = spot_key(kernel, "ProblemSize");
    node *shape = put_parent(translation->manifest, "shapes", NODE_MAP, sizes);
    if (json_is_integer(sizes.json))
        put_text(shape, "size0", json_spell(sizes.json), sizes);
    for (size_t i = 0; i < json_array_size(sizes.json); i++)
        put_text(shape, keep_format("size%zu", i), json_spell(spot_item(sizes, i).json),
                 spot_item(sizes, i));
}

/* GridDiv, where a file has it, divides the problem's size. Else the global size counts threads for
 * OpenCL, and groups for the other APIs. */
static void put_groups(const translation *translation, spot kernel, size_t axis, const char *local,
                       node *groups)
{
    const char *letter = keep_format("%c", "XYZ"[axis]), *divisor = "1";
    spot divisors = spot_key(kernel, keep_format("GridDiv%s", letter)),
         global = spot_key(spot_key(kernel, "GlobalSize"), letter);
    for (size_t i = 0; i < spot_length(divisors); i++)
        divisor = keep_format("%s * (%s)", divisor,
                              t1_expression(translation->params, spot_item(divisors, i)));
    spot sizes = spot_key(kernel, "ProblemSize");
    if (spot_length(divisors) > 0 && sizes.json) {
        bool has_axis = axis == 0 || axis < json_array_size(sizes.json);
        put_text(groups, NULL, has_axis ? keep_format("ceil(size%zu / (%s))", axis, divisor) : "1",
                 divisors);
        return;
    }
    bool counts_threads =
        strcmp(spot_word(spot_key(kernel, "GlobalSizeType"), "OpenCL CUDA Vulkan C",
                         json_text(kernel.json, "Language", "")),
               "OpenCL") == 0;
    put_text(groups, NULL,
             keep_format("ceil((%s) / (%s))",
                         global.json ? t1_expression(translation->params, global) : "1",
                         counts_threads ? local : "1"),
             global);
}

static void translate_grid(const translation *translation, spot kernel)
{
    spot local_size = spot_key(kernel, "LocalSize");
    node *workgroup = put_parent(translation->manifest, "workgroup", NODE_LIST, local_size),
         *groups =
             put_parent(translation->manifest, "groups", NODE_LIST, spot_key(kernel, "GlobalSize"));
    for (size_t axis = 0; axis < 3; axis++) {
        spot size = spot_key(local_size, keep_format("%c", "XYZ"[axis]));
        const char *local = size.json ? t1_expression(translation->params, size) : "1";
        put_text(workgroup, NULL, local, size);
        put_groups(translation, kernel, axis, local, groups);
    }
}

/* Kernel Tuner's files often have it in the folder above. */
static void translate_source(translation *translation, spot file)
{
    const char *name = json_spell(file.json), *above = keep_format("../%s", name);
    bool is_beside = input_find(input_path(file.file, name));
    bool is_above = !is_beside && input_find(input_path(file.file, above));
    if (!is_beside && !is_above && name[0] && translation->may_lack_source) {
        input_warn(spot_where(file), "%s can't be read, and a run needs it", name);
        input_add(input_path(file.file, name), "", 0);
        translation->lacks_source = true;
    }
    put_text(translation->manifest, "source", is_above ? above : name, file);
}

static void translate_kernel(translation *translation, spot kernel)
{
    node *manifest = translation->manifest;
    spot stated = spot_key(kernel, "Language"), written = spot_key(kernel, "CompilerOptions"),
         shared = spot_key(kernel, "SharedMemory");
    const char *language = spot_word(stated, "CUDA OpenCL Vulkan C", NULL);
    bool is_cuda = strcmp(language, "CUDA") == 0;
    put_text(manifest, "kernel", json_text(kernel.json, "KernelName", "kernel"),
             spot_key(kernel, "KernelName"));
    put_text(manifest, "language",
             is_cuda              ? "cuda"
             : language[0] == 'O' ? "opencl"
             : language[0] == 'V' ? "glsl"
                                  : "host",
             stated);
    translate_source(translation, spot_key(kernel, "KernelFile"));
    /* Real files give CUDA's C++ standard to OpenCL too. */
    node *options = put_parent(manifest, "options", NODE_LIST, written);
    for (size_t i = 0; i < spot_length(written); i++)
        if (is_cuda || strncmp(json_spell(spot_item(written, i).json), "-std=c++", 8) != 0)
            put_text(options, NULL, json_spell(spot_item(written, i).json), spot_item(written, i));
    if (shared.json && (is_cuda || strcmp(json_spell(shared.json), "0") != 0))
        put_text(manifest, "dynamic_shared", t1_expression(translation->params, shared), shared);
    translate_grid(translation, kernel);
    translate_arguments(manifest, kernel, is_cuda);
}

/* The default config is the reference, so it must be legal; in real files it often is not. */
static void make_default_legal(void *state)
{
    enum { STEPS = 1 << 22 };
    const translation *translation = state;
    const manifest *manifest = manifest_read(translation->manifest, false);
    const variant *variant = &manifest->kernel.variants[0];
    target roomy = target_without_limits();
    candidate candidate;
    candidate_init(&candidate, &manifest->kernel, variant, &roomy,
                   &manifest->shapes.items[0].shape);
    if (candidate_check(&candidate) == KTUNE_OK)
        return;

    space space;
    node *defaults = (node *)node_get(translation->manifest, "default");
    ktune_status status = space_create(&candidate, STEPS, &space);
    defaults->count = space.listed_count > 0 ? 0 : defaults->count;
    for (size_t i = 0; space.listed_count > 0 && i < variant->param_count; i++) {
        char text[MAX_VALUE_TEXT];
        value_format(variant->params[i].values[space.listed[0].choices[i]], text);
        put_text(defaults, variant->params[i].name, keep_format("%s", text), translation->root);
    }
    space_free(&space);
    input_require(NULL, status);
}

static void translate(void *state)
{
    translation *translation = state;
    spot root = translation->root;
    if (!json_is_object(json_object_get(root.json, "KernelSpecification")) ||
        !json_is_object(json_object_get(root.json, "ConfigurationSpace")))
        input_reject(root.file, "a T1 file has a ConfigurationSpace and a KernelSpecification; "
                                "results go to 'ktune import'");
    translation->manifest = put_parent(NULL, NULL, NODE_MAP, root);
    translate_space(translation, spot_key(root, "ConfigurationSpace"));
    translate_sizes(translation, spot_key(root, "KernelSpecification"));
    translate_kernel(translation, spot_key(root, "KernelSpecification"));
    ktune_status status = input_try(make_default_legal, translation);
    if (status == KTUNE_OK || !translation->lacks_source) {
        input_require(NULL, status);
        return;
    }
    /* Such a file is published for its space, which can be counted whatever its grid. */
    input_warn(root.file, "a run would also stop at %s", ktune_last_error());
    ((node *)node_get(translation->manifest, "workgroup"))->count = 0;
    ((node *)node_get(translation->manifest, "groups"))->count = 0;
    make_default_legal(translation);
}

const node *t1_document(const char *path, bool may_lack_source)
{
    translation translation = {{json_read_input(path), keep_format("%s", path), ""},
                               may_lack_source};
    ktune_status status = input_try(translate, &translation);
    json_decref(translation.root.json);
    input_require(NULL, status);
    return translation.manifest;
}

typedef struct loading {
    const char *path;
    const manifest **out;
} loading;

static void load(void *state)
{
    const loading *loading = state;
    const char *path = keep_format("%s", loading->path);
    *loading->out = manifest_read(
        is_t1_path(path) ? t1_document(path, false) : document_read(NULL, path), false);
}

ktune_status users_manifest_load(const char *path, const manifest **out_manifest)
{
    return input_try(load, &(loading){path, out_manifest});
}
