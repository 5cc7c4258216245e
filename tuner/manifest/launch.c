/* Reads one launch of a variant: its source, its options and its grid. */
#include <string.h>

#include "backends/dtype.h"
#include "tuner/manifest/linked.h"
#include "tuner/manifest/parts.h"
#include "tuner/manifest/source.h"

language read_language(const node *map)
{
    const node *stated = node_get(map, "language"), *source = source_main(node_need(map, "source"));
    const char *word = stated ? node_text(stated) : strrchr(node_text(source), '.');
    const char *endings = "", *names = "";
    for (size_t i = 0; i < SOURCE_LANGUAGES; i++) {
        if (word && (is_one_of(word, language_endings[i]) || !strcmp(word, language_names[i])))
            return (language)i;
        const char *joint = i == 0 ? "" : i + 1 < SOURCE_LANGUAGES ? ", " : " or ";
        endings = keep_format("%s%s%.*s", endings, joint, (int)strcspn(language_endings[i], " "),
                              language_endings[i]);
        names = keep_format("%s%s%s", names, joint, language_names[i]);
    }
    input_reject((stated ? stated : source)->where, "a source ends in %s, or has a 'language': %s",
                 endings, names);
}

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

static void add_word(word_list *list, const node *from, const char *word)
{
    if (list->count == MAX_OPTIONS)
        input_reject(from->where, "there are over %d options or folders", MAX_OPTIONS);
    list->items[list->count++] = word;
}

/* Spells the compilers' other options for an include folder as -I. */
static char *as_folder_option(char *word)
{
    static const char *const spellings[] = {"-isystem", "-iquote", "-idirafter", "--include-path"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(word, spellings[i], length) == 0)
            return keep_format("-I%s", word + length + (word[length] == '='));
    }
    return word;
}

/* The source would get both macros, and the option's would lose. */
static void check_macro_option(const scope *scope, const node *item, const char *word)
{
    const char *macro = strncmp(word, "-D", 2) == 0                ? word + 2
                        : strncmp(word, "--define-macro", 14) == 0 ? word + 14 + (word[14] == '=')
                                                                   : "";
    const char *name = keep_copy(macro, strcspn(macro, "=("));
    bool is_taken = name[0] && node_get(scope->defines, name);
    for (size_t i = 0; i < scope->variant->param_count; i++)
        is_taken |= strcmp(scope->variant->params[i].name, name) == 0 &&
                    scope->variant->params[i].constant_id == NOT_SET;
    if (is_taken)
        input_reject(item->where,
                     "the option '%s' would lose to the parameter or define %s; rename one of them",
                     word, name);
}

/* An -I option names an include folder, whose files must be hashed like any other. */
static word_list read_options(const scope *scope, const node *map, launch_spec *launch)
{
    word_list options = {keep(MAX_OPTIONS, sizeof(char *)), 0},
              folders = {keep(MAX_OPTIONS, sizeof(char *)), 0};
    const node *includes = node_get(map, "include"), *written = node_get(map, "options");
    for (size_t i = 0; i < node_length(includes, MAX_OPTIONS); i++)
        add_word(&folders, includes, node_path(node_item(includes, i)));
    for (size_t i = 0; i < node_length(written, MAX_OPTIONS); i++) {
        const node *item = node_item(written, i);
        char *rest = keep_format("%s", node_text(item));
        for (char *word; (word = strtok_r(rest, " \t\n", &rest));) {
            if (strncmp(word, "-include", 8) == 0 || strncmp(word, "--pre-include", 13) == 0 ||
                strncmp(word, "-imacros", 8) == 0)
                input_reject(
                    item->where,
                    "an edit to a file given by '%s' would go unnoticed; #include it in the source",
                    word);
            word = as_folder_option(word);
            if (is_one_of(word, "-I -D --define-macro") && rest[strspn(rest, " \t\n")])
                word = keep_format("%s%s", word, strtok_r(rest, " \t\n", &rest));
            check_macro_option(scope, item, word);
            bool is_folder = strncmp(word, "-I", 2) == 0;
            add_word(is_folder ? &folders : &options, item,
                     is_folder ? input_path(item->file, word + 2) : word);
        }
    }
    const char *mark = launch->language == LANGUAGE_HOST && written
                           ? resolve_linked_files(written, options.items, options.count)
                           : NULL;
    if (mark)
        add_word(&options, written, mark);
    launch->options = options.items;
    launch->option_count = options.count;
    return folders;
}

static void read_text(const scope *scope, const node *map, bool built_in, launch_spec *launch)
{
    const node *source = node_need(map, "source"), *helpers = node_get(map, "helpers");
    word_list folders = read_options(scope, map, launch);
    launch->file = source_label(node_path(source_main(source)));
    if (launch->language == LANGUAGE_SPIRV) {
        blob code = input_read(source->where, node_path(source));
        launch->text = code.data;
        launch->text_size = code.size;
        return;
    }
    bool is_body = launch->language == LANGUAGE_PORTABLE || strstr(launch->file, ".kc");
    if (built_in && launch->language == LANGUAGE_HOST && !is_body)
        launch->text = linked_sources(source);
    else
        launch->text = source_expand_body(source, folders.items, folders.count,
                                          is_body ? &launch->helpers : NULL);
    launch->text_size = strlen(launch->text);
    if (helpers)
        launch->helpers = keep_format("#line 1 \"%s\"\n%s%s", source_label(node_path(helpers)),
                                      source_expand(helpers, folders.items, folders.count),
                                      launch->helpers ? launch->helpers : "");
}

static void read_shared(scope *scope, const node *shared, launch_spec *launch)
{
    if (!shared || launch->language != LANGUAGE_PORTABLE || shared->kind == NODE_SCALAR) {
        launch->shared = parse_expr(scope, shared);
        return;
    }
    launch->array_count = node_length(shared, MAX_SHARED_ARRAYS);
    array_spec *arrays = keep(launch->array_count, sizeof *arrays);
    for (size_t i = 0; i < launch->array_count; i++) {
        const node *map = node_item(shared, i);
        node_allow_keys(map, "name type size");
        arrays[i].declared.name = node_identifier(node_need(map, "name"));
        arrays[i].declared.type =
            read_aliased_type(scope->defines, node_need(map, "type"), &arrays[i].declared.lanes);
        arrays[i].size = parse_expr(scope, node_need(map, "size"));
        if (dtypes[arrays[i].declared.type].size < 4)
            input_reject(map->where, "a shared array has elements of 32 or 64 bits");
    }
    launch->arrays = arrays;
}

/* A define that the source never mentions is no macro, so that it causes no further compiles. The
 * dialect itself reads the one that gives the fragments' type. */
static void read_defines(scope *scope, const node *ids, launch_spec *launch)
{
    size_t specialized = 0;
    define_spec *defines = keep(MAX_DEFINES, sizeof *defines);
    for (size_t i = 0; i < node_pairs(scope->defines, MAX_DEFINES); i++) {
        const char *name = scope->defines->keys[i]->text;
        const char *sign = strcmp(name, "FRAGMENT_BF16") == 0 ? "FRAGMENT_MULTIPLY" : name;
        if (!node_get(ids, name) &&
            (source_mentions(launch->text, sign) || source_mentions(launch->helpers, sign)))
            defines[launch->define_count++] = (define_spec){name, parse_define(scope, i)};
    }
    for (size_t i = 0; i < node_pairs(ids, MAX_DEFINES - launch->define_count); i++) {
        const expr *value = parse_expr(scope, ids->keys[i]);
        bool is_param = false;
        for (size_t p = 0; p < scope->variant->param_count; p++)
            is_param |= strcmp(scope->variant->params[p].name, ids->keys[i]->text) == 0;
        if (!is_param)
            defines[launch->define_count + specialized++] =
                (define_spec){ids->keys[i]->text, value, true,
                              (int32_t)node_integer(ids->items[i], 0, INT32_MAX)};
    }
    launch->define_count += specialized;
    launch->defines = defines;
}

static void check_arg(const node *map, const launch_spec *launch, const program_arg *arg)
{
    const char *only = NULL;
    if ((arg->kind == ARG_LOCAL || is_image(arg) || arg->is_sampler) &&
        launch->language != LANGUAGE_OPENCL)
        only = "OpenCL";
    if ((arg->kind == ARG_SYMBOL || arg->kind == ARG_SYMBOL_AND_BUFFER) &&
        !is_cuda_or_hip(launch->language))
        only = "CUDA or HIP";
    if (arg->kind == ARG_TENSOR_MAP && launch->language != LANGUAGE_CUDA)
        only = "CUDA";
    if (launch->language == LANGUAGE_PORTABLE &&
        (arg->lanes > 1 || arg->opens || arg->binding != NOT_SET ||
         (arg->kind == ARG_SCALAR && dtypes[arg->type].size < 4)))
        only = "a kernel in an API's own language";
    if (only)
        input_reject(
            node_need(map, "source")->where,
            "only %s takes an argument such as '%s'; a launch's 'pass' lists those that it gets",
            only, arg->name);
}

static void read_passed(const variant *variant, const node *map, launch_spec *launch)
{
    const node *pass = node_get(map, "pass");
    size_t count = pass ? node_length(pass, MAX_ARGS) : variant->arg_count, scalar_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = pass ? 0 : i;
        while (pass && index < variant->arg_count &&
               strcmp(variant->args[index]->declared.name, node_text(node_item(pass, i))) != 0)
            index++;
        if (index == variant->arg_count)
            input_reject(node_item(pass, i)->where, "there is no argument '%s'",
                         node_item(pass, i)->text);
        const program_arg *arg = &variant->args[index]->declared;
        if (!pass && variant->args[index]->map_of && launch->language != LANGUAGE_CUDA)
            continue; /* it gets the buffer itself */
        if (arg->continues &&
            (launch->arg_count == 0 || launch->args[launch->arg_count - 1] + 1U != index))
            input_reject(map->where, "pass all of a struct's members in their order, with '%s'",
                         arg->name);
        check_arg(map, launch, arg);
        launch->args[launch->arg_count++] = (uint8_t)index;
        scalar_bytes += arg->kind == ARG_SCALAR ? dtypes[arg->type].size : 4;
    }
    if (launch->language == LANGUAGE_PORTABLE && scalar_bytes > 128)
        input_reject(
            map->where,
            "a portable kernel has 128 bytes for its scalars and 4 for each buffer; this needs %zu",
            scalar_bytes);
}

static void read_axes(scope *scope, const node *list, const expr *out_axes[3])
{
    for (size_t axis = 0; axis < node_length(list, 3); axis++)
        out_axes[axis] = parse_expr(scope, node_item(list, axis));
}

/* A built-in kernel includes nothing unseen, so configs that differ only in these share a binary.
 */
static uint64_t find_unused_params(const variant *variant, const launch_spec *launch)
{
    uint64_t unused = 0;
    for (size_t i = 0; i < variant->param_count; i++)
        if (!source_mentions(launch->text, variant->params[i].name) &&
            !source_mentions(launch->helpers, variant->params[i].name))
            unused |= UINT64_C(1) << i;
    return unused;
}

static void warn_of_fixed_params(const variant *variant, const launch_spec *launch,
                                 const char *where)
{
    const char *fixed = source_fixed_macros(launch->text);
    for (size_t i = 0; i < variant->param_count; i++)
        if (is_one_of(variant->params[i].name, fixed))
            input_warn(where,
                       "%s has its own #define of %s, which overrides every value of that "
                       "parameter; put it under #ifndef",
                       launch->file, variant->params[i].name);
}

static launch_spec read_library_call(scope *scope, const node *map, bool built_in)
{
    const node *library = node_need(map, "library");
    if (!built_in)
        input_reject(library->where, "'library' is for built-in kernels");
    launch_spec launch = {.language = LANGUAGE_LIBRARY,
                          .file = node_identifier(library),
                          .entry = node_identifier(node_need(map, "entry"))};
    read_passed(scope->variant, map, &launch);
    return launch;
}

launch_spec read_launch(scope *scope, const node *map, bool built_in)
{
    if (node_get(map, "library"))
        return read_library_call(scope, map, built_in);
    launch_spec launch = {.language = read_language(map),
                          .entry = node_text(node_get(map, "entry"))};
    bool is_shader = launch.language == LANGUAGE_GLSL || launch.language == LANGUAGE_SPIRV ||
                     launch.language == LANGUAGE_WGSL;
    if (launch.language == LANGUAGE_PORTABLE || !launch.entry)
        launch.entry = is_shader ? "main"
                       : launch.language == LANGUAGE_PORTABLE
                           ? ""
                           : node_text(node_get(map, "kernel") ? node_get(map, "kernel")
                                                               : node_need(map, "entry"));
    read_text(scope, map, built_in, &launch);
    if (!built_in && launch.language != LANGUAGE_SPIRV)
        warn_of_fixed_params(scope->variant, &launch, node_need(map, "source")->where);
    launch.unused_params = built_in ? find_unused_params(scope->variant, &launch) : 0;
    read_passed(scope->variant, map, &launch);
    if (!built_in || launch.language != LANGUAGE_HOST)
        read_defines(scope, node_get(map, "specialize"), &launch);
    if (launch.language != LANGUAGE_HOST) {
        read_axes(scope, node_need(map, "workgroup"), launch.workgroup);
        read_axes(scope, node_need(map, "groups"), launch.groups);
    }
    read_shared(scope, node_get(map, "shared"), &launch);
    launch.dynamic_shared = parse_expr(scope, node_get(map, "dynamic_shared"));
    if (launch.dynamic_shared && !is_cuda_or_hip(launch.language))
        input_reject(launch.dynamic_shared->where,
                     "only a CUDA kernel or a HIP one has dynamic shared memory");
    return launch;
}
