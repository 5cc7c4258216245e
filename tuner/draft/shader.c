/* Reads a shader's arguments and constants from its SPIR-V, with their names if it has kept them.
 */
#include <string.h>

#include "backends/dtype.h"
#include "backends/vulkan/spirv_codes.h"
#include "tuner/draft/draft.h"
#include "tuner/draft/tokens.h"

enum { ANY = -1, MOST_DEPTH = 8 };

typedef struct module {
    const uint32_t *words;
    size_t count;
    draft *draft;
} module;

typedef struct instruction {
    const uint32_t *words;
    uint32_t count, opcode; /* both 0 if there is none */
} instruction;

static uint32_t word(instruction at, size_t index)
{
    return index < at.count ? at.words[index] : 0;
}

static instruction after(const module *module, instruction at)
{
    const uint32_t *next = at.words ? at.words + at.count : module->words + HEADER_WORDS;
    size_t left = module->count - (size_t)(next - module->words);
    return left > 0 && *next >> 16 <= left ? (instruction){next, *next >> 16, *next & 0xFFFF}
                                           : (instruction){0};
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `at`
#define FOR_EACH(at, module) \
    for (instruction at = after(module, (instruction){0}); at.count; at = after(module, at))
// NOLINTEND(bugprone-macro-parentheses)

/* The first with that opcode and those first operands. */
static instruction find(const module *module, uint32_t opcode, int64_t first, int64_t second,
                        int64_t third)
{
    FOR_EACH(at, module)
    if (at.opcode == opcode && (first == ANY || word(at, 1) == first) &&
        (second == ANY || word(at, 2) == second) && (third == ANY || word(at, 3) == third))
        return at;
    return (instruction){0};
}

static instruction definition_of(const module *module, uint32_t id)
{
    FOR_EACH(at, module)
    if ((at.opcode >= OP_TYPE_BOOL && at.opcode <= OP_TYPE_POINTER && word(at, 1) == id) ||
        (at.opcode >= OP_TRUE && at.opcode <= OP_SPEC_OPERATION && word(at, 2) == id))
        return at;
    return (instruction){0};
}

/* "" unless it can stand in a manifest. */
static const char *text_at(instruction at, size_t index)
{
    const char *text =
        index < at.count ? keep_copy(at.words + index, (at.count - index) * sizeof(uint32_t)) : "";
    tokens parts = tokens_of(text);
    return parts.count == 1 && is_word(text) && strcmp(parts.items[0], text) == 0 ? text : "";
}

static ktune_dtype number_type(instruction type)
{
    char letter = (char)(type.opcode == OP_TYPE_FLOAT ? 'f' : word(type, 3) ? 'i' : 'u');
    return type.opcode == OP_TYPE_INT || type.opcode == OP_TYPE_FLOAT
               ? dtype_named(keep_format("%c%u", letter, word(type, 2)))
               : 0;
}

static void add_scalars(const module *module, instruction type, const char *name, program_arg place,
                        int depth)
{
    bool is_struct = type.opcode == OP_TYPE_STRUCT, is_vector = type.opcode == OP_TYPE_VECTOR;
    instruction part = definition_of(module, word(type, 2));
    if (number_type(is_vector ? part : type)) {
        program_arg *arg = &draft_add_arg(module->draft, name)->declared;
        *arg = (program_arg){arg->name,
                             ARG_SCALAR,
                             number_type(is_vector ? part : type),
                             is_vector ? word(type, 3) : 1,
                             false,
                             place.set,
                             place.binding};
        return;
    }
    uint32_t count = is_struct                      ? type.count - 2
                     : type.opcode == OP_TYPE_ARRAY ? word(definition_of(module, word(type, 3)), 3)
                                                    : word(type, 3);
    if (depth == MOST_DEPTH || count > MAX_ARGS)
        input_reject(module->draft->file,
                     "its blocks are too large or too deep to be given as scalars");
    for (uint32_t i = 0; i < count; i++)
        add_scalars(module, is_struct ? definition_of(module, word(type, 2 + i)) : part,
                    is_struct ? text_at(find(module, OP_MEMBER_NAME, word(type, 1), i, ANY), 3)
                              : name,
                    place, depth + 1);
}

static void add_buffer(const module *module, instruction block, program_arg place)
{
    for (size_t i = 0; i < module->draft->arg_count; i++) {
        const program_arg *known = &module->draft->args[i].declared;
        if (known->set == place.set && known->binding == place.binding)
            return; /* another view of the same buffer */
    }
    uint32_t last = block.count - 3, lanes = 1;
    instruction element = definition_of(module, word(block, 2 + last));
    for (int depth = 0;
         depth < MOST_DEPTH && element.opcode > OP_TYPE_FLOAT && element.opcode != OP_TYPE_STRUCT;
         depth++) {
        lanes = element.opcode == OP_TYPE_VECTOR ? word(element, 3) : lanes;
        element = definition_of(module, word(element, 2));
    }
    draft_arg *arg = draft_add_arg(
        module->draft, text_at(find(module, OP_MEMBER_NAME, word(block, 1), last, ANY), 3));
    arg->declared =
        (program_arg){arg->declared.name,
                      ARG_BUFFER,
                      number_type(element) ? number_type(element) : KTUNE_F32,
                      lanes,
                      !find(module, OP_MEMBER_DECORATE, word(block, 1), last, NON_WRITABLE).count,
                      place.set,
                      place.binding};
    arg->unknown_type = number_type(element) ? NULL : "a struct";
}

static void add_variable(const module *module, instruction variable, bool wants_scalars)
{
    uint32_t id = word(variable, 2), where = word(variable, 3);
    instruction block = definition_of(module, word(definition_of(module, word(variable, 1)), 3));
    bool is_buffer =
        where == IN_STORAGE ||
        (where == IN_UNIFORM && find(module, OP_DECORATE, word(block, 1), BUFFER_BLOCK, ANY).count);
    program_arg place = {
        .set = where == IN_PUSH
                   ? NOT_SET
                   : (int32_t)word(find(module, OP_DECORATE, id, DESCRIPTOR_SET, ANY), 3),
        .binding = where == IN_PUSH
                       ? NOT_SET
                       : (int32_t)word(find(module, OP_DECORATE, id, BINDING, ANY), 3)};
    if (where != IN_OPAQUE && where != IN_UNIFORM && where != IN_PUSH && where != IN_STORAGE)
        return;
    if (block.opcode != OP_TYPE_STRUCT || block.count < 3)
        input_reject(module->draft->file,
                     "binding %d is an image, a sampler or an array, which ktune cannot supply",
                     place.binding);
    if (is_buffer && !wants_scalars)
        add_buffer(module, block, place);
    else if (!is_buffer && wants_scalars)
        add_scalars(module, block, "", place, 0);
}

static const char *value_of(const module *module, instruction constant)
{
    uint64_t bits =
        constant.opcode == OP_SPEC_TRUE ? 1 : word(constant, 3) | (uint64_t)word(constant, 4) << 32;
    ktune_dtype type = number_type(definition_of(module, word(constant, 1)));
    return keep_format("%.10g", dtype_load(type ? type : KTUNE_U32, &bits, 0));
}

/* A parameter's name, or a plain constant's value. */
static const char *add_constant(const module *module, uint32_t id, const char *name_if_none)
{
    instruction marked = find(module, OP_DECORATE, id, SPEC_ID, ANY);
    const char *value = value_of(module, definition_of(module, id)),
               *name = text_at(find(module, OP_NAME, id, ANY, ANY), 2);
    if (!marked.count)
        return value;
    for (size_t i = 0; i < module->draft->param_count; i++)
        if (module->draft->params[i].constant_id == (int32_t)word(marked, 3))
            return module->draft->params[i].name;
    draft_param *param = draft_add_param(
        module->draft, name[0]        ? name
                       : name_if_none ? name_if_none
                                      : keep_format("CONSTANT_%u", word(marked, 3)));
    /* A workgroup's size is 1 unless it is set, which is no default worth having. */
    *param = (draft_param){param->name, name_if_none && strcmp(value, "1") == 0 ? NULL : value,
                           (int32_t)word(marked, 3)};
    return param->name;
}

static void read_workgroup(const module *module)
{
    instruction plain = find(module, OP_EXECUTION_MODE, ANY, MODE_LOCAL_SIZE, ANY),
                by_ids = find(module, OP_EXECUTION_MODE_ID, ANY, MODE_LOCAL_SIZE_ID, ANY);
    instruction built_in = find(module, OP_DECORATE, ANY, BUILT_IN, BUILT_IN_WORKGROUP_SIZE);
    by_ids = built_in.count ? definition_of(module, word(built_in, 1)) : by_ids;
    for (size_t axis = 0; axis < 3; axis++)
        module->draft->workgroup[axis] =
            by_ids.count ? add_constant(module, word(by_ids, 3 + axis),
                                        keep_format("WORKGROUP_%c", "XYZ"[axis]))
                         : keep_format("%u", word(plain, 3 + axis));
}

void draft_read_shader(draft *draft, blob spirv)
{
    module module = {keep_copy(spirv.data, spirv.size), spirv.size / sizeof(uint32_t), draft};
    if (module.count < HEADER_WORDS || module.words[0] != MAGIC)
        input_reject(draft->file, "it is not SPIR-V");
    draft->entry = text_at(find(&module, OP_ENTRY_POINT, ANY, ANY, ANY), 3);
    FOR_EACH(at, &module)
    if (at.opcode >= OP_SPEC_TRUE && at.opcode <= OP_SPEC_CONSTANT &&
        find(&module, OP_NAME, word(at, 2), ANY, ANY).count)
        add_constant(&module, word(at, 2), NULL);
    read_workgroup(&module);
    FOR_EACH(at, &module)
    if (at.opcode >= OP_SPEC_TRUE && at.opcode <= OP_SPEC_CONSTANT)
        add_constant(&module, word(at, 2), NULL);
    for (int wants_scalars = 1; wants_scalars >= 0; wants_scalars--)
        FOR_EACH(at, &module)
    if (at.opcode == OP_VARIABLE)
        add_variable(&module, at, wants_scalars);
    for (size_t axis = 1; draft->language == LANGUAGE_SPIRV && axis < 3; axis++)
        draft->axes = strcmp(draft->workgroup[axis], "1") != 0 ? axis + 1 : draft->axes;
}
