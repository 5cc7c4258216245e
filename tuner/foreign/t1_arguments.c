/* A T1 file's Arguments and ReferenceArguments as a manifest's `args`. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/program.h"
#include "tuner/foreign/t1_parts.h"
#include "tuner/manifest/input.h"
#include "tuner/support/memory.h"

/* One of the file's elements is `lanes` of ktune's: float16 is 16 floats, and a custom type bytes.
 */
typedef struct element {
    ktune_dtype type;
    long lanes;
    bool is_custom;
} element;

static element read_element(spot argument)
{
    static const char *const types[][2] = {
        {"bool uint8 uchar", "u8"}, {"int8 char", "i8"},      {"uint16 ushort", "u16"},
        {"int16 short", "i16"},     {"uint32 uint", "u32"},   {"int32 int", "i32"},
        {"uint64 ulong", "u64"},    {"int64 long", "i64"},    {"half", "f16"},
        {"float float32", "f32"},   {"double float64", "f64"}};
    spot type = spot_key(argument, "Type"), stated = spot_key(argument, "TypeSize");
    const char *name = json_text(argument.json, "Type", "");
    long bytes = (long)json_number_value(stated.json);
    element element = {.type = KTUNE_U8, .lanes = bytes, .is_custom = true};
    if (strcmp(name, "custom") == 0 && bytes < 1)
        input_reject(spot_where(stated), "the type 'custom' needs its size in bytes");
    if (strcmp(name, "custom") == 0)
        return element;

    size_t letters = strcspn(name, "0123456789");
    bool is_vector = is_one_of(keep_copy(name, letters), "half float double") &&
                     is_one_of(name + letters, "2 4 8 16");
    element = (struct element){.lanes = is_vector ? strtol(name + letters, NULL, 10) : 1};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_one_of(is_vector ? keep_copy(name, letters) : name, types[i][0]))
            element.type = dtype_named(types[i][1]);
    if (!element.type)
        input_reject(spot_where(type), "ktune cannot supply the type '%s'", name);
    if (stated.json && bytes != element.lanes * dtypes[element.type].size)
        input_reject(spot_where(stated), "the type '%s' has %ld bytes, not %ld", name,
                     element.lanes * dtypes[element.type].size, bytes);
    return element;
}

static spot needed(spot parent, const char *key)
{
    spot found = spot_key(parent, key);
    if (!found.json)
        input_reject(spot_where(parent), "it needs a %s", key);
    return found;
}

/* A generator gives one value for each of the file's elements. */
static const char *generator(const node *params, spot source, long lanes)
{
    const char *text = t1_expression(params, source);
    return lanes == 1 ? text : keep_format("sum([%s for i in [i // %ld]])", text, lanes);
}

/* Random values lie from 0 up to FillValue, as in KTT. */
static void put_fill(node *arg, const char *key, const node *params, spot from, element element)
{
    spot type = spot_key(from, "FillType"), value = spot_key(from, "FillValue");
    const char *fill =
        spot_word(type, "Constant Random Generator Script BinaryRaw BinaryHDF", "Random");
    double most = json_number_value(value.json);
    if (is_one_of(fill, "Script BinaryHDF") ||
        (element.is_custom && strcmp(fill, "Generator") == 0) ||
        (strcmp(key, "expect") == 0 && strcmp(fill, "Random") == 0))
        input_reject(spot_where(type),
                     "ktune cannot supply the FillType '%s' here; BinaryRaw takes any data", fill);
    if (strcmp(fill, "Constant") == 0) {
        put_text(arg, key, t1_expression(params, needed(from, "FillValue")), value);
    } else if (strcmp(fill, "Random") != 0) {
        spot source = needed(from, "DataSource");
        bool is_file = strcmp(fill, "BinaryRaw") == 0;
        put_text(put_parent(arg, key, NODE_MAP, source), is_file ? "file" : "each",
                 is_file ? json_spell(source.json) : generator(params, source, element.lanes),
                 source);
    } else if (most > 0 && !element.is_custom) {
        node *range = put_parent(put_parent(arg, key, NODE_MAP, value), "random", NODE_LIST, value);
        put_text(range, NULL, "0", value);
        put_text(range, NULL,
                 dtype_is_float(element.type) ? json_spell(value.json)
                                              : keep_format("%.0f", floor(most) + 1),
                 value);
    }
}

static void put_size(node *arg, const char *key, const node *params, spot size, element element)
{
    const char *text = size.json ? t1_expression(params, size) : "1";
    put_text(arg, key, element.lanes == 1 ? text : keep_format("(%s) * %ld", text, element.lanes),
             size);
}

static void put_scalar(node *arg, const node *params, spot from, element element)
{
    spot value = needed(from, "FillValue");
    spot_word(spot_key(from, "FillType"), "Constant", "Constant");
    if (element.is_custom || element.lanes > MAX_LANES)
        input_reject(spot_where(from), "ktune cannot pass the type '%s' by value",
                     json_text(from.json, "Type", ""));
    node *lanes = put_parent(arg, "value", NODE_LIST, value);
    for (long i = 0; i < element.lanes; i++)
        put_text(lanes, NULL, t1_expression(params, value), value);
}

static void put_buffer(node *arg, const node *params, spot from, element element,
                       const char *constant)
{
    spot stated = spot_key(from, "AccessType");
    const char *access =
        spot_word(stated, "ReadOnly WriteOnly ReadWrite", constant ? "ReadOnly" : "ReadWrite");
    put_size(arg, "size", params, constant ? spot_key(from, "Size") : needed(from, "Size"),
             element);
    put_text(arg, "access",
             !strcmp(access, "ReadOnly")    ? "in"
             : !strcmp(access, "WriteOnly") ? "out"
                                            : "inout",
             stated);
    put_fill(arg, "fill", params, from, element);
    if (constant)
        put_text(arg, "constant", constant, from);
}

/* The threshold is of the sum of all errors, of each error, or of each as a share of its element.
 */
static void put_reference(node *arg, const node *params, spot reference, element element)
{
    spot threshold = spot_key(reference, "ValidationThreshold");
    const char *method =
        spot_word(spot_key(reference, "ValidationMethod"),
                  "AbsoluteDifference SideBySideComparison SideBySideRelativeComparison",
                  "SideBySideComparison");
    if (node_get(arg, "expect") || !node_get(arg, "size"))
        input_reject(spot_where(reference), "its target is no buffer, or has another reference");
    put_fill(arg, "expect", params, reference, element);
    if (threshold.json)
        put_text(put_parent(arg, "tolerance", NODE_MAP, threshold),
                 method[0] == 'A'             ? "total"
                 : strstr(method, "Relative") ? "relative"
                                              : "absolute",
                 json_spell(threshold.json), threshold);
}

static void translate_references(const node *params, const node *args, spot kernel)
{
    spot arguments = spot_key(kernel, "Arguments"),
         references = spot_key(kernel, "ReferenceArguments");
    for (size_t i = 0; i < spot_length(references); i++) {
        spot reference = spot_item(references, i), target = needed(reference, "TargetName");
        size_t index = 0;
        while (index < args->count &&
               strcmp(json_text(spot_item(arguments, index).json, "Name", ""),
                      json_spell(target.json)) != 0)
            index++;
        if (index == args->count)
            input_reject(spot_where(target), "there is no argument '%s'", json_spell(target.json));
        put_reference((node *)args->items[index], params, reference,
                      read_element(spot_item(arguments, index)));
    }
}

void translate_arguments(node *manifest, spot kernel, bool is_cuda)
{
    const node *params = node_get(manifest, "params");
    spot arguments = spot_key(kernel, "Arguments");
    node *args = put_parent(manifest, "args", NODE_LIST, arguments);
    for (size_t i = 0; i < spot_length(arguments); i++) {
        spot from = spot_item(arguments, i);
        const char *memory =
            spot_word(spot_key(from, "MemoryType"), "Scalar Vector Local Symbol", "Vector");
        bool is_also_constant =
            is_cuda && strcmp(json_text(from.json, "MemType", ""), "Constant") == 0;
        element element = read_element(from);
        node *arg = put_parent(args, NULL, NODE_MAP, from);
        put_text(arg, "name", json_text(from.json, "Name", keep_format("argument%zu", i)),
                 spot_key(from, "Name"));
        put_text(arg, "type", dtypes[element.type].name, spot_key(from, "Type"));
        if (strcmp(memory, "Scalar") == 0)
            put_scalar(arg, params, from, element);
        else if (strcmp(memory, "Local") == 0)
            put_size(arg, "local", params, needed(from, "Size"), element);
        else
            put_buffer(arg, params, from, element,
                       strcmp(memory, "Symbol") == 0 ? "true"
                       : is_also_constant            ? "also"
                                                     : NULL);
    }
    translate_references(params, args, kernel);
}
