#include "backends/vulkan/spirv.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/vulkan/spirv_codes.h"

enum { MAX_IDS = 1 << 22, WHOLE = -1 };

typedef struct instruction {
    const uint32_t *words;
    uint32_t count, opcode;
} instruction;

/* What is known of an id. An id is defined before its use, so one pass settles them all. */
typedef struct definition {
    instruction by;
    int64_t value;        /* of a constant */
    uint64_t size, align; /* of a type, laid out as std430 does */
} definition;

typedef struct module {
    const uint32_t *words;
    size_t word_count, decorations_end;
    uint32_t bound;
    definition *ids; /* id 0, which is never defined, stands for any that is out of range */
    const program_source *source;
    shader_interface *interface;
} module;

static uint32_t word(instruction at, uint32_t index)
{
    return index < at.count ? at.words[index] : 0;
}

static definition *id_at(const module *module, instruction at, uint32_t index)
{
    return &module->ids[word(at, index) < module->bound ? word(at, index) : 0];
}

static bool next_instruction(const module *module, size_t *position, instruction *out)
{
    if (*position >= module->word_count)
        return false;
    const uint32_t *words = module->words + *position;
    *out = (instruction){words, words[0] >> 16, words[0] & 0xFFFF};
    if (out->count == 0 || out->count > module->word_count - *position)
        return false;
    *position += out->count;
    return true;
}

/* A decoration's operand, or -1 where the id, or that member of it, has none. */
static int64_t decoration(const module *module, uint32_t id, int64_t member, uint32_t which)
{
    uint32_t opcode = member == WHOLE ? OP_DECORATE : OP_MEMBER_DECORATE;
    uint32_t kind_at = member == WHOLE ? 2 : 3;
    instruction at;
    for (size_t i = HEADER_WORDS; i < module->decorations_end && next_instruction(module, &i, &at);)
        if (at.opcode == opcode && word(at, 1) == id && word(at, kind_at) == which &&
            (member == WHOLE || word(at, 2) == member))
            return word(at, kind_at + 1);
    return -1;
}

static void define_type(const module *module, instruction at)
{
    definition type = {.by = at, .size = 4, .align = 4};
    const definition *part = id_at(module, at, 2);
    if (at.opcode == OP_TYPE_INT || at.opcode == OP_TYPE_FLOAT) {
        type.size = type.align = max_u64(word(at, 2) / 8, 1);
    } else if (at.opcode == OP_TYPE_VECTOR) {
        type.size = part->size * word(at, 3);
        type.align = part->size * (word(at, 3) == 3 ? 4 : word(at, 3));
    } else if (at.opcode == OP_TYPE_MATRIX || at.opcode == OP_TYPE_ARRAY) {
        int64_t count = at.opcode == OP_TYPE_ARRAY ? id_at(module, at, 3)->value : word(at, 3);
        type.align = max_u64(part->align, 1);
        type.size = min_u64(round_up(part->size, type.align), UINT32_MAX) * (uint32_t)count;
    } else if (at.opcode == OP_TYPE_STRUCT) {
        type.size = 0;
        for (uint32_t i = 2; i < at.count; i++) {
            part = id_at(module, at, i);
            type.size = round_up(type.size, max_u64(part->align, 1)) + part->size;
            type.align = max_u64(type.align, part->align);
        }
    }
    *id_at(module, at, 1) = type;
}

/* The integer operations that GLSL allows in an array's size. */
static int64_t operate(const module *module, instruction at)
{
    int64_t a = (int32_t)id_at(module, at, 4)->value, b = (int32_t)id_at(module, at, 5)->value;
    switch (word(at, 3)) {
    case OP_EXTRACT:
        return id_at(module, id_at(module, at, 4)->by, 3 + word(at, 5))->value;
    case OP_S_NEGATE:
        return -a;
    case OP_I_ADD:
        return a + b;
    case OP_I_SUB:
        return a - b;
    case OP_I_MUL:
        return a * b;
    case OP_U_DIV:
    case OP_S_DIV:
        return b ? a / b : 0;
    case OP_U_MOD:
    case OP_S_REM:
    case OP_S_MOD:
        return b ? a % b : 0;
    case OP_LOGICAL_OR:
    case OP_BIT_OR:
        return a | b;
    case OP_LOGICAL_AND:
    case OP_BIT_AND:
        return a & b;
    case OP_LOGICAL_NOT:
        return !a;
    case OP_SELECT:
        return a ? b : id_at(module, at, 6)->value;
    case OP_LOGICAL_EQUAL:
    case OP_I_EQUAL:
        return a == b;
    case OP_LOGICAL_UNEQUAL:
    case OP_I_UNEQUAL:
        return a != b;
    case OP_U_GREATER:
    case OP_S_GREATER:
        return a > b;
    case OP_U_AT_LEAST:
    case OP_S_AT_LEAST:
        return a >= b;
    case OP_U_LESS:
    case OP_S_LESS:
        return a < b;
    case OP_U_AT_MOST:
    case OP_S_AT_MOST:
        return a <= b;
    case OP_U_SHIFT_RIGHT:
    case OP_S_SHIFT_RIGHT:
        return a >> (b & 31);
    case OP_SHIFT_LEFT:
        return (int64_t)((uint64_t)a << (b & 31));
    case OP_BIT_XOR:
        return a ^ b;
    case OP_BIT_NOT:
        return ~a;
    default:
        return a; /* a conversion */
    }
}

static void specialize(const module *module, instruction at, definition *constant)
{
    int64_t id = decoration(module, word(at, 2), WHOLE, SPEC_ID);
    const definition *type = id_at(module, at, 1);
    shader_interface *interface = module->interface;
    for (uint32_t i = 0; i < interface->constant_count; i++) {
        if (interface->constants[i].id == id) {
            constant->value = (int64_t)interface->constants[i].bits;
            return;
        }
    }
    for (size_t i = 0; id >= 0 && i < module->source->constant_count; i++) {
        double number = module->source->constants[i].number;
        if (module->source->constants[i].id != id)
            continue;
        shader_constant *out = &interface->constants[interface->constant_count++];
        *out = (shader_constant){(uint32_t)id, (uint32_t)min_u64(type->size, 8), 0,
                                 type->by.opcode == OP_TYPE_FLOAT};
        ktune_dtype real = type->size == 8 ? KTUNE_F64 : type->size == 4 ? KTUNE_F32 : KTUNE_F16;
        dtype_store(type->by.opcode == OP_TYPE_FLOAT ? real : KTUNE_I64, &out->bits, 0, number);
        constant->value = (int64_t)out->bits;
        return;
    }
}

static void define_constant(const module *module, instruction at)
{
    definition constant = {.by = at, .value = at.opcode == OP_TRUE || at.opcode == OP_SPEC_TRUE};
    if (at.opcode == OP_CONSTANT || at.opcode == OP_SPEC_CONSTANT)
        constant.value = word(at, 3);
    else if (at.opcode == OP_SPEC_OPERATION)
        constant.value = operate(module, at);
    if (at.opcode >= OP_SPEC_TRUE && at.opcode <= OP_SPEC_CONSTANT)
        specialize(module, at, &constant);
    *id_at(module, at, 2) = constant;

    if ((at.opcode == OP_COMPOSITE || at.opcode == OP_SPEC_COMPOSITE) &&
        decoration(module, word(at, 2), WHOLE, BUILT_IN) == BUILT_IN_WORKGROUP_SIZE)
        for (uint32_t axis = 0; axis < 3; axis++)
            module->interface->workgroup[axis] = (uint32_t)id_at(module, at, 3 + axis)->value;
}

/* Lists the numbers in a block. `budget` bounds the work on a module that is damaged. */
static ktune_status add_fields(const module *module, const definition *type, shader_field place,
                               int64_t matrix_stride, int *budget)
{
    shader_interface *interface = module->interface;
    instruction at = type->by;
    if (--*budget < 0 || interface->field_count == MAX_FIELDS)
        return fail(KTUNE_INVALID, "the shader's blocks hold over %d numbers", MAX_FIELDS);
    if (at.opcode == OP_TYPE_INT || at.opcode == OP_TYPE_FLOAT) {
        place.size = (uint32_t)type->size;
        place.is_float = at.opcode == OP_TYPE_FLOAT;
        interface->fields[interface->field_count++] = place;
        return KTUNE_OK;
    }
    bool is_struct = at.opcode == OP_TYPE_STRUCT, is_array = at.opcode == OP_TYPE_ARRAY;
    int64_t count = is_struct ? at.count - 2 : is_array ? id_at(module, at, 3)->value : word(at, 3);
    int64_t stride = is_array ? decoration(module, word(at, 1), WHOLE, ARRAY_STRIDE)
                     : at.opcode == OP_TYPE_MATRIX ? matrix_stride
                                                   : (int64_t)id_at(module, at, 2)->size;
    for (int64_t i = 0; i < count; i++) {
        shader_field part = place;
        part.offset +=
            (uint32_t)(is_struct ? decoration(module, word(at, 1), i, OFFSET) : i * stride);
        if (is_struct)
            matrix_stride = decoration(module, word(at, 1), i, MATRIX_STRIDE);
        TRY(add_fields(module, id_at(module, at, is_struct ? 2 + (uint32_t)i : 2), part,
                       matrix_stride, budget));
    }
    return KTUNE_OK;
}

static bool takes_scalars(const module *module, const shader_binding *binding)
{
    for (size_t i = 0; i < module->source->arg_count; i++) {
        const program_arg *arg = &module->source->args[i];
        if (arg->kind == ARG_SCALAR && arg->set == (int32_t)binding->set &&
            arg->binding == (int32_t)binding->binding)
            return true;
    }
    return false;
}

static ktune_status add_block(const module *module, const definition *type, int32_t block,
                              uint32_t *out_size)
{
    shader_interface *interface = module->interface;
    uint32_t first = interface->field_count;
    int budget = 4 * MAX_FIELDS;
    TRY(add_fields(module, type, (shader_field){.block = block}, 0, &budget));
    for (uint32_t i = first; i < interface->field_count; i++) {
        uint64_t end = (uint64_t)interface->fields[i].offset + interface->fields[i].size;
        *out_size = (uint32_t)min_u64(max_u64(*out_size, round_up(end, 4)), INT32_MAX);
    }
    return KTUNE_OK;
}

static ktune_status define_variable(const module *module, instruction at)
{
    shader_interface *interface = module->interface;
    const definition *type = id_at(module, id_at(module, at, 1)->by, 3);
    uint32_t place = word(at, 3);
    if (place == IN_WORKGROUP)
        interface->shared_bytes =
            round_up(interface->shared_bytes, max_u64(type->align, 1)) + type->size;
    if (place == IN_PUSH)
        return add_block(module, type, PUSH_BLOCK, &interface->push_size);
    if (place != IN_OPAQUE && place != IN_UNIFORM && place != IN_STORAGE)
        return KTUNE_OK;

    shader_binding binding = {
        (uint32_t)decoration(module, word(at, 2), WHOLE, DESCRIPTOR_SET),
        (uint32_t)decoration(module, word(at, 2), WHOLE, BINDING),
        place == IN_UNIFORM && decoration(module, word(type->by, 1), WHOLE, BUFFER_BLOCK) < 0, 0};
    if (type->by.opcode != OP_TYPE_STRUCT)
        return fail(KTUNE_INVALID, "set %u binding %u is %s, which ktune cannot supply",
                    binding.set, binding.binding,
                    place == IN_OPAQUE ? "an image or a sampler" : "an array of buffers");
    for (uint32_t i = 0; i < interface->binding_count; i++)
        if (interface->bindings[i].set == binding.set &&
            interface->bindings[i].binding == binding.binding)
            return KTUNE_OK;
    if (interface->binding_count == MAX_ARGS || binding.set >= MAX_SETS)
        return fail(KTUNE_INVALID, "a shader may have %d bindings in %d sets", MAX_ARGS, MAX_SETS);
    if (binding.uniform && takes_scalars(module, &binding))
        TRY(add_block(module, type, (int32_t)interface->binding_count, &binding.size));
    interface->bindings[interface->binding_count++] = binding;
    return KTUNE_OK;
}

static ktune_status read_module(module *module, const char *entry)
{
    uint32_t function = 0;
    instruction at, size_ids = {0};
    size_t position = HEADER_WORDS;
    while (next_instruction(module, &position, &at)) {
        bool is_ours = function && word(at, 1) == function;
        if (at.opcode == OP_ENTRY_POINT && at.count > 3 + strlen(entry) / 4 &&
            memcmp(at.words + 3, entry, strlen(entry) + 1) == 0)
            function = word(at, 2);
        else if (at.opcode == OP_EXECUTION_MODE && is_ours && word(at, 2) == MODE_LOCAL_SIZE)
            for (uint32_t axis = 0; axis < 3; axis++)
                module->interface->workgroup[axis] = word(at, 3 + axis);
        else if (at.opcode == OP_EXECUTION_MODE_ID && is_ours && word(at, 2) == MODE_LOCAL_SIZE_ID)
            size_ids = at;
        else if (at.opcode == OP_DECORATE || at.opcode == OP_MEMBER_DECORATE)
            module->decorations_end = position;
        else if (at.opcode >= OP_TYPE_BOOL && at.opcode <= OP_TYPE_POINTER)
            define_type(module, at);
        else if (at.opcode >= OP_TRUE && at.opcode <= OP_SPEC_OPERATION)
            define_constant(module, at);
        else if (at.opcode == OP_VARIABLE)
            TRY(define_variable(module, at));
        module->interface->reads_length |= at.opcode == OP_ARRAY_LENGTH;
        module->interface->has_matrices |= at.opcode == OP_TYPE_COOPERATIVE_MATRIX;
    }
    for (uint32_t axis = 0; size_ids.count && axis < 3; axis++)
        module->interface->workgroup[axis] = (uint32_t)id_at(module, size_ids, 3 + axis)->value;
    if (position != module->word_count)
        return fail(KTUNE_COMPILE_FAILED, "%s is damaged SPIR-V", module->source->file);
    if (!function)
        return fail(KTUNE_COMPILE_FAILED, "%s has no entry point '%s'", module->source->file,
                    entry);
    return KTUNE_OK;
}

ktune_status spirv_reflect(blob code, const program_source *source, const char *entry,
                           shader_interface *out_interface)
{
    const uint32_t *words = (const uint32_t *)(void *)code.data;
    if (code.size % 4 || code.size / 4 < HEADER_WORDS || words[0] != MAGIC || words[3] > MAX_IDS)
        return fail(KTUNE_COMPILE_FAILED, "%s is not SPIR-V", source->file);
    memset(out_interface, 0, sizeof *out_interface);
    module module = {words,  code.size / 4, 0, words[3], calloc(words[3] + 1, sizeof(definition)),
                     source, out_interface};
    if (!module.ids)
        return out_of_memory();
    ktune_status status = read_module(&module, entry);
    free(module.ids);
    return status;
}
