/* Turns built-in manifests into constant C descriptors, so that the runtime parses no YAML.
 *
 *     ktune-generate kernels OUTPUT.c MANIFEST           a descriptor for each of its types
 *     ktune-generate list OUTPUT.c NAME MANIFEST...      the list of all of theirs
 *     ktune-generate indices OUTPUT.h MANIFEST           see indices.h
 *     ktune-generate flat OUTPUT.c MANIFEST...           see flatten.h
 *
 * Expressions, arguments and arrays are objects of their own, so that types and variants share
 * those that are equal. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "tuner/generate/flatten.h"
#include "tuner/generate/indices.h"
#include "tuner/generate/legality.h"
#include "tuner/manifest/manifest.h"

static text head, body; /* what must be declared first, and the descriptors */
static text *current = &body;
static emitter code = {.slot = "value", .read = "(double)v[%u].integer", .is_quick = true};
static bool compiles; /* each expression that is put; most of a variant's are compiled together */

#define PUT(...) fprintf(current->stream, __VA_ARGS__)
#define PUT_NUMBER(owner, field) PUT("." #field " = %" PRId64 ", ", (int64_t)(owner)->field)
#define PUT_TEXT(owner, field) put_text(#field, (owner)->field)
#define PUT_EXPRS(owner, field, count) put_exprs(#field, (owner)->field, count)
#define PUT_EXPR(owner, field) put_exprs(#field, &(owner)->field, 1)
#define PUT_ARRAY(type, owner, field, count, put_item)     \
    do {                                                   \
        if ((owner)->count == 0)                           \
            break;                                         \
        PUT_NUMBER(owner, count);                          \
        text *outer = begin_object();                      \
        for (size_t i = 0; i < (owner)->count; i++) {      \
            PUT("%s", i ? ",\n" : "{");                    \
            put_item(&(owner)->field[i]);                  \
        }                                                  \
        PUT("}");                                          \
        const char *name = end_object(outer, #type, "[]"); \
        PUT("\n." #field " = %s, ", name);                 \
    } while (0)

/* What is put between these two becomes an object of its own, unless an equal one exists. */
static text *begin_object(void)
{
    text *outer = current;
    current = keep(1, sizeof *current);
    keep_begin(current);
    return outer;
}

static const char *end_object(text *outer, const char *type, const char *brackets)
{
    const char *initializer = keep_end(current);
    current = outer;
    return emit_once(&code, keep_format("static const %s", type),
                     keep_format("%s = %s;", brackets, initializer));
}

static void put_text(const char *field, const char *text)
{
    if (text)
        PUT(".%s = %s, ", field, c_string(text));
}

/* Types and variants share most of their sources. */
static void put_source(const char *field, const char *text)
{
    if (text)
        PUT(".%s = %s, ", field,
            emit_once(&code, "static const char", keep_format("[] = %s;", c_string(text))));
}

static const char *c_value(value value)
{
    return value.kind == VALUE_TEXT
               ? keep_format("{VALUE_TEXT, {.text = %s}}", c_string(value.text))
           : value.kind == VALUE_REAL
               ? keep_format("{VALUE_REAL, {.real = %a}}", value.real)
               : keep_format("{VALUE_INTEGER, {%" PRId64 "}}", value.integer);
}

static const char *expr_object(const expr *expr, bool whole)
{
    if (!expr)
        return "NULL";
    const char *a = expr_object(expr->a, false), *b = expr_object(expr->b, false),
               *c = expr_object(expr->c, false);
    const char *more = !whole ? ""
                              : keep_format(".text = %s, .where = %s, .words = %s, .compiled = %s",
                                            c_string(expr->text), c_string(basename(expr->where)),
                                            expr->words ? c_string(expr->words) : "NULL",
                                            compiles ? emit_function(&code, expr) : "NULL");
    const char *fields = keep_format(
        " = {.op = %d, .slot = %u, .constant = %s, .a = %s, .b = %s, .c = %s, .params = %" PRIu64
        "U, .weight = %u, .reads_device = %d, %s};",
        expr->op, expr->slot, c_value(expr->constant), a, b, c, expr->params, expr->weight,
        expr->reads_device, more);
    return keep_format("&%s", emit_once(&code, "static const expr", fields));
}

static const char *expr_address(const expr *expr)
{
    return expr_object(expr, true);
}

static void put_expr(const expr *const *expr)
{
    PUT("%s", expr_address(*expr));
}

static void put_exprs(const char *field, const expr *const *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (exprs[i])
            PUT(".%s%s = %s, ", field, count > 1 ? keep_format("[%zu]", i) : "",
                expr_address(exprs[i]));
}

static void put_value(const value *value)
{
    PUT("%s", c_value(*value));
}

static void put_word(const char *const *word)
{
    print_c_string(current->stream, *word, strlen(*word));
}

static void put_size(const size_spec *size)
{
    PUT("{\"%s\", %s, %d, ", size->name, expr_address(size->fallback), size->is_flag);
    PUT_ARRAY(char *const, size, words, word_count, put_word);
    PUT("}");
}

static void put_define(const define_spec *define)
{
    PUT("{\"%s\", %s}", define->name, expr_address(define->value));
}

static void put_stand_in(const stand_in *stand_in)
{
    PUT("{\"%s\", \"%s\", %d, ", stand_in->peer, stand_in->kernel, stand_in->dtype);
    PUT_EXPR(stand_in, condition);
    PUT_ARRAY(define_spec, stand_in, sizes, size_count, put_define);
    PUT("}");
}

static void put_array(const array_spec *array)
{
    PUT("{{\"%s\", %d, %u, 0}, %s}", array->declared.name, array->declared.type,
        array->declared.lanes, expr_address(array->size));
}

static void put_shape(const shape *shape)
{
    for (size_t i = 0; i < MAX_SIZES; i++)
        PUT("%s%" PRId64, i ? ", " : "{{", shape->sizes[i]);
    PUT("}}");
}

static void put_param(const param_spec *param)
{
    PUT("{.name = \"%s\", .default_index = %zu, .constant_id = %d, ", param->name,
        param->default_index, param->constant_id);
    PUT_EXPR(param, untuned);
    PUT_ARRAY(value, param, values, value_count, put_value);
    PUT("}");
}

static void put_arg(const arg_spec *const *shared)
{
    const arg_spec *arg = *shared;
    text *outer = begin_object();
    const program_arg *declared = &arg->declared;
    PUT("{.declared = {\"%s\", %d, %d, %u, %d, %d, %d}, ", declared->name, declared->kind,
        declared->type, declared->lanes, declared->writable, declared->set, declared->binding);
    PUT_EXPRS(arg, values, MAX_LANES);
    PUT_EXPR(arg, size);
    PUT_EXPR(arg, type);
    PUT_NUMBER(arg, codes);
    PUT_EXPR(arg, read_if);
    PUT_EXPR(arg, fill.value);
    PUT_EXPR(arg, fill.end);
    PUT_NUMBER(arg, is_workspace);
    PUT_NUMBER(arg, is_read);
    PUT_TEXT(arg, map_of);
    PUT_NUMBER(arg, mapped_arg);
    if (arg->map) {
        PUT(".map = &(const map_spec){.rank = %u, ", arg->map->rank);
        PUT_EXPRS(arg->map, dims, MAX_TENSOR_RANK);
        PUT_EXPRS(arg->map, strides, MAX_TENSOR_RANK);
        PUT_EXPRS(arg->map, box, MAX_TENSOR_RANK);
        PUT_EXPR(arg->map, swizzle);
        PUT_EXPRS(arg->map, windows, COUNT_OF(arg->map->windows));
        PUT("}");
    }
    PUT("}");
    const char *name = end_object(outer, "arg_spec", "");
    PUT("&%s", name);
}

static void put_launch(const launch_spec *launch)
{
    PUT("{.language = %d, ", launch->language);
    PUT_TEXT(launch, file);
    PUT_TEXT(launch, entry);
    PUT("\n.unused_params = %" PRIu64 "U, ", launch->unused_params);
    if (launch->language == LANGUAGE_LIBRARY) {
        fprintf(head.stream, "vendor_function %s;\n", launch->entry);
        PUT(".vendor = &%s_vendor, .vendor_function = %s, ", launch->file, launch->entry);
    } else if (launch->language == LANGUAGE_HOST) {
        fprintf(head.stream, "host_function %s;\n", launch->entry);
        PUT(".function = %s, ", launch->entry);
    } else {
        put_source("text", launch->text);
        put_source("helpers", launch->helpers);
        PUT_NUMBER(launch, text_size);
    }
    PUT_ARRAY(char *const, launch, options, option_count, put_word);
    PUT_ARRAY(define_spec, launch, defines, define_count, put_define);
    PUT_ARRAY(array_spec, launch, arrays, array_count, put_array);
    PUT_NUMBER(launch, arg_count);
    for (size_t i = 0; i < launch->arg_count; i++)
        PUT(".args[%zu] = %d, ", i, launch->args[i]);
    PUT_EXPRS(launch, workgroup, 3);
    PUT_EXPRS(launch, groups, 3);
    PUT_EXPR(launch, shared);
    PUT_EXPR(launch, dynamic_shared);
    PUT("}");
}

/* Compiles a portable source for the host, as backends/cpu/prelude.h describes. */
static void print_host_form(const variant *variant, const launch_spec *launch)
{
    FILE *out = head.stream;
    fprintf(out, "#include \"backends/cpu/prelude.h\"\n%s\n",
            launch->helpers ? launch->helpers : "");
    fprintf(out,
            "static void %s_group(void *kt_data, size_t kt_group)\n{\nconst host_call *kt_call = "
            "kt_data;\n",
            launch->entry);
    for (size_t i = 0; i < launch->arg_count; i++) {
        const program_arg *arg = &variant->args[launch->args[i]]->declared;
        const char *name = arg->name, *type = dtypes[arg->type].name;
        if (arg->kind == ARG_SCALAR) {
            fprintf(out, "const %s %s = kt_call->args[%zu].%s;\n", type, name, i, type);
            continue;
        }
        fprintf(out, "%s *%s = host_pointer(kt_call->args[%zu].buffer);\n", type, name, i);
        fprintf(out, "#define kt_load_%s(i) %s[i]\n#define kt_store_%s(i, v) %s[i] = (v)\n", name,
                name, name, name);
        fprintf(out, "#define kt_four_%s(i) KT_AT4(u32x4, %s, i)\n", name, name);
    }
    fprintf(out,
            "%s}\nvoid %s(const host_call *call)\n{\ncall->parallel_for(call->pool, %s_group, "
            "(void *)call, call->threads);\n}\n",
            launch->text, launch->entry, launch->entry);
}

/* Compiled code takes every slot for an integer. */
static bool has_only_integers(const variant *variant)
{
    for (size_t i = 0; i < variant->param_count; i++)
        for (size_t j = 0; j < variant->params[i].value_count; j++)
            if (variant->params[i].values[j].kind != VALUE_INTEGER)
                return false;
    return true;
}

static void put_variant(const variant *variant)
{
    PUT("{.name = \"%s\", .features = %u, .hash = %" PRIu64 "U, ", variant->name, variant->features,
        variant->hash);
    for (size_t i = 0; i < HASH_PARTS; i++)
        PUT(".part_hashes[%zu] = %" PRIu64 "U, ", i, variant->part_hashes[i]);
    compiles = has_only_integers(variant);
    PUT_ARRAY(param_spec, variant, params, param_count, put_param);
    PUT_EXPR(variant, by_default);
    compiles = false;
    PUT_ARRAY(expr *const, variant, constraints, constraint_count, put_expr);
    PUT_ARRAY(arg_spec *const, variant, args, arg_count, put_arg);
    PUT_EXPRS(variant, tiles, MAX_TILE_AXES);
    PUT_EXPR(variant, slices);
    if (has_only_integers(variant)) {
        PUT(".quick_tiling = IF_OPTIMISED(%s), ", emit_tiling(&code, variant));
        PUT(".quick_check = IF_OPTIMISED(%s), ", emit_legality(&code, variant, true));
    }
    PUT_EXPR(variant, sliced_tiles);
    PUT_ARRAY(launch_spec, variant, launches, launch_count, put_launch);
    PUT("}");
    if (variant->launches[0].language == LANGUAGE_HOST && strstr(variant->launches[0].file, ".kc"))
        print_host_form(variant, &variant->launches[0]);
}

static void put_kernel(const manifest *manifest, const char *family, const char *symbol)
{
    const kernel *kernel = &manifest->kernel;
    PUT("const kernel %s = {", symbol);
    PUT_TEXT(kernel, name);
    put_text("family", family);
    PUT_NUMBER(kernel, dtype);
    PUT_NUMBER(kernel, arg_count);
    compiles = true;
    PUT_EXPR(kernel, flops);
    PUT_EXPR(kernel, bytes);
    PUT_ARRAY(size_spec, kernel, sizes, size_count, put_size);
    PUT_ARRAY(expr *const, kernel, rules, rule_count, put_expr);
    compiles = false;
    PUT_ARRAY(stand_in, kernel, stand_ins, stand_in_count, put_stand_in);
    PUT_ARRAY(shape, kernel, check_shapes, check_shape_count, put_shape);
    PUT_ARRAY(variant, kernel, variants, variant_count, put_variant);
    if (manifest->host_reference) {
        fprintf(head.stream, "extern const host_reference %s;\n", manifest->host_reference);
        PUT(".host_reference = &%s, ", manifest->host_reference);
    }
    if (manifest->host_reference && kernel->reference) {
        PUT(".reference = &(const variant)");
        put_variant(kernel->reference);
    }
    PUT("};\n");
}

static const char *symbol_of(const node *root, size_t index)
{
    return keep_format("%s_descriptor_%zu", node_identifier(node_need(root, "kernel")), index);
}

static void put_kernels(void *arguments)
{
    fputs("#include \"kernels/engine/quick.h\"\n", head.stream);
    const node *root = document_read(NULL, *(char **)arguments), *instance;
    for (size_t i = 0; (instance = manifest_instance(root, i)); i++)
        put_kernel(manifest_read(instance, true), node_text(node_need(root, "kernel")),
                   symbol_of(root, i));
}

static void put_list(void *arguments)
{
    char **next = arguments;
    PUT("const kernel *const %s[] = {\n", *next++);
    for (; *next; next++) {
        const node *root = document_read(NULL, *next);
        for (size_t i = 0; manifest_instance(root, i); i++) {
            fprintf(head.stream, "extern const kernel %s;\n", symbol_of(root, i));
            PUT("&%s,\n", symbol_of(root, i));
        }
    }
    PUT("NULL};\n");
}

static void put_indices(void *arguments)
{
    print_indices(body.stream, *(char **)arguments);
}

static void put_flat(void *arguments)
{
    PUT("#include \"tuner/generate/flatten.h\"\nconst flat_manifest flat_manifests[] = {\n");
    for (char **next = arguments; *next; next++)
        print_flat_manifests(body.stream, *next);
    PUT("{0}};\n");
}

static ktune_status generate(void (*put)(void *arguments), const char *output, char **arguments)
{
    TRY(text_begin(&head));
    TRY(text_begin(&body));
    fputs("/* Generated from the manifests. */\n", head.stream);
    fputs(put == put_indices ? "" : "#include \"kernels/engine/kernel.h\"\n", head.stream);
    code.stream = head.stream;
    TRY(input_try(put, (void *)arguments));
    TRY(text_end(&body, &body.contents));
    fputs(body.contents.data, head.stream);
    TRY(text_end(&head, &head.contents));
    return file_replace(output, head.contents.data, head.contents.size, false);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*put)(void *arguments);
    } modes[] = {
        {"kernels", put_kernels}, {"list", put_list}, {"indices", put_indices}, {"flat", put_flat}};
    set_error("usage: ktune-generate kernels|list|indices|flat OUTPUT [NAME] MANIFEST...");
    for (size_t i = 0; argc > 3 && i < COUNT_OF(modes); i++)
        if (!strcmp(argv[1], modes[i].name) &&
            generate(modes[i].put, argv[2], argv + 3) == KTUNE_OK)
            return 0;
    fprintf(stderr, "%s\n", ktune_last_error());
    return 1;
}
