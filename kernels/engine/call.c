#include "kernels/engine/call.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"

enum { WORKSPACE_ALIGNMENT = 512 }; /* enough for a binding or a sub-buffer on any device */

static void add_constant(program_source *source, const char *name, int32_t id, value value)
{
    program_constant *constant = &source->constants[source->constant_count++];
    *constant = (program_constant){.name = name, .id = id, .number = value_number(value)};
    value_format(value, constant->text);
}

/* Writes the entry with the values of the parameters in it, and gives a bit for each of those. */
static uint64_t instantiate(const candidate *candidate, const char *entry, char out[MAX_ENTRY_TEXT])
{
    const variant *variant = candidate->variant;
    uint64_t used = 0;
    for (size_t length; *entry; entry += length) {
        for (length = 0; isalnum((unsigned char)entry[length]) || entry[length] == '_';)
            length++;
        length += length == 0;
        char word[MAX_VALUE_TEXT];
        SET_TEXT(word, "%.*s", (int)length, entry);
        for (size_t i = 0; i < variant->param_count; i++) {
            if (strcmp(variant->params[i].name, word) == 0) {
                value_format(candidate->slots[SLOT_PARAMS + i], word);
                used |= UINT64_C(1) << i;
                break;
            }
        }
        text_append(out, MAX_ENTRY_TEXT, "%s", word);
    }
    return used;
}

static ktune_status describe_constants(candidate *candidate, const launch_spec *launch,
                                       program_source *source)
{
    uint64_t in_entry = instantiate(candidate, launch->entry, source->entry);
    for (size_t i = 0; i < candidate->variant->param_count; i++) {
        const param_spec *param = &candidate->variant->params[i];
        if (!((in_entry | launch->unused_params) >> i & 1))
            add_constant(source, param->name, param->constant_id,
                         candidate->slots[SLOT_PARAMS + i]);
    }
    for (size_t i = 0; i < launch->define_count; i++) {
        value result;
        TRY(expr_evaluate(launch->defines[i].value, candidate->slots, &result));
        add_constant(source, launch->defines[i].name,
                     launch->defines[i].is_specialized ? launch->defines[i].constant_id : NOT_SET,
                     result);
    }
    return KTUNE_OK;
}

/* A buffer with no binding of its own takes the one after the last. */
static void describe_args(candidate *candidate, const launch_spec *launch, program_source *source)
{
    int32_t set = 0, binding = NOT_SET;
    for (source->arg_count = 0; source->arg_count < launch->arg_count; source->arg_count++) {
        program_arg *arg = &source->args[source->arg_count];
        const arg_spec *spec = candidate->variant->args[launch->args[source->arg_count]];
        *arg = spec->declared;
        arg->type = candidate_type(candidate, spec);
        if (arg->binding != NOT_SET) {
            set = arg->set;
            binding = arg->binding;
        } else if (arg->kind == ARG_BUFFER) {
            arg->set = set;
            arg->binding = ++binding;
        }
    }
}

ktune_status describe_program(candidate *candidate, const launch_spec *launch,
                              launch_grid *out_grid, program_source *out_source)
{
    *out_source = (program_source){.language = launch->language,
                                   .file = launch->file,
                                   .text = launch->text,
                                   .text_size = launch->text_size,
                                   .helpers = launch->helpers,
                                   .function = launch->function,
                                   .is_users = candidate->kernel->path != NULL,
                                   .options = launch->options,
                                   .option_count = launch->option_count,
                                   .array_count = launch->array_count};
    TRY(candidate_grid(candidate, launch, out_grid));
    memcpy(out_source->workgroup, out_grid->workgroup, sizeof out_source->workgroup);
    for (size_t i = 0; i < launch->array_count; i++) {
        program_array *array = &out_source->arrays[i];
        *array = launch->arrays[i].declared;
        TRY(expr_count(launch->arrays[i].size, candidate->slots, 0, &array->count));
        array->count = max_u64(array->count, 1);
    }
    describe_args(candidate, launch, out_source);
    return describe_constants(candidate, launch, out_source);
}

ktune_status call_precompile(candidate *candidate, context *context)
{
    if (variant_vendor(candidate->variant))
        return variant_vendor(candidate->variant)->load();
    for (size_t i = 0; i < candidate->variant->launch_count; i++) {
        program_source source;
        launch_grid grid;
        TRY(describe_program(candidate, &candidate->variant->launches[i], &grid, &source));
        TRY(program_precompile(context, &source));
    }
    return KTUNE_OK;
}

static ktune_status evaluate_map(candidate *candidate, const map_spec *spec, tensor_map *out_map)
{
    uint64_t number, dense = 1;
    TRY(candidate_count(candidate, spec->swizzle, 0, &number));
    if (number != 0 && number != 32 && number != 64 && number != 128)
        return fail(KTUNE_INVALID, "%s: a swizzle is 0, 32, 64 or 128 bytes", spec->swizzle->where);
    *out_map = (tensor_map){.rank = spec->rank, .swizzle_bytes = (uint32_t)number};
    for (uint32_t axis = 0; axis < spec->rank; axis++) {
        TRY(candidate_count(candidate, spec->box[axis], 1, &number));
        out_map->box[axis] = (uint32_t)min_u64(number, UINT32_MAX);
        TRY(candidate_count(candidate, spec->dims[axis], 1, &out_map->dims[axis]));
        TRY(candidate_count(candidate, spec->strides[axis], dense * out_map->dims[axis], &dense));
        out_map->strides[axis] = dense;
    }
    out_map->has_windows = spec->windows[0] != NULL;
    for (size_t i = 0; out_map->has_windows && i < COUNT_OF(spec->windows); i++) {
        value offset;
        TRY(candidate_value(candidate, spec->windows[i], &offset));
        out_map->windows[i / 2][i % 2] = (int32_t)value_number(offset);
    }
    return KTUNE_OK;
}

static ktune_status evaluate_rounds(candidate *candidate, call *call)
{
    const variant *variant = candidate->variant;
    TRY(expr_count(variant->repeat, candidate->slots, 1, &call->rounds));
    for (size_t i = 0; variant->repeat && i < variant->arg_count; i++) {
        double step = 0;
        if (variant->args[i]->step)
            TRY(expr_number(variant->args[i]->step, candidate->slots, &step));
        if (!dtype_holds(KTUNE_I32, step))
            return fail(KTUNE_INVALID,
                        "the step of '%s' is %g; it must be a whole number of 32 bits",
                        variant->args[i]->declared.name, step);
        call->steps[i] = (uint64_t)(int64_t)step;
    }
    const uint8_t *pair = variant->swapped;
    if (variant->swaps && call->args[pair[0]].bytes != call->args[pair[1]].bytes)
        return fail(KTUNE_INVALID, "'%s' and '%s' are swapped, and so need the same size",
                    variant->args[pair[0]]->declared.name, variant->args[pair[1]]->declared.name);
    return KTUNE_OK;
}

ktune_status call_evaluate(candidate *candidate, call *out_call)
{
    const variant *variant = out_call->variant = candidate->variant;
    out_call->workspace_bytes = out_call->buffers = out_call->in_order = 0;
    out_call->has_symbols = out_call->has_zeroed = false;
    for (size_t i = 0, maps = 0, buffers = 0; i < variant->arg_count; i++) {
        launch_arg *arg = &out_call->args[i];
        TRY(candidate_arg(candidate, variant->args[i], arg));
        if (variant->args[i]->is_workspace) {
            arg->buffer.offset = round_up(out_call->workspace_bytes, WORKSPACE_ALIGNMENT);
            out_call->workspace_bytes = arg->buffer.offset + arg->bytes;
        }
        out_call->types[i] = (uint8_t)candidate_type(candidate, variant->args[i]);
        out_call->map_indices[i] = (uint8_t)maps;
        out_call->buffer_indices[i] = (uint8_t)buffers;
        buffers += arg_is_buffer(variant->args[i]);
        out_call->buffers |= (uint64_t)arg_is_buffer(variant->args[i]) << i;
        out_call->has_symbols |= variant->args[i]->declared.kind == ARG_SYMBOL ||
                                 variant->args[i]->declared.kind == ARG_SYMBOL_AND_BUFFER;
        out_call->has_zeroed |= variant->args[i]->is_zeroed;
        if (variant->args[i]->map)
            TRY(evaluate_map(candidate, variant->args[i]->map, &out_call->maps[maps++]));
    }
    for (size_t i = 0; i < variant->launch_count; i++) {
        size_t same = 0;
        while (same < variant->launches[i].arg_count && variant->launches[i].args[same] == same)
            same++;
        out_call->in_order |=
            (uint32_t)(same == variant->arg_count && same == variant->launches[i].arg_count) << i;
    }
    return evaluate_rounds(candidate, out_call);
}

static uint64_t bits_of(value value)
{
    return value.kind == VALUE_TEXT ? hash_text(0, value.text) : (uint64_t)value.integer;
}

/* A hash of whatever describe_program takes from the candidate. It spells nothing out. */
static ktune_status make_nickname(candidate *candidate, const launch_spec *launch,
                                  const launch_grid *grid, uint64_t *out_nickname)
{
    const variant *variant = candidate->variant;
    uint64_t facts[5 + MAX_CONSTANTS + MAX_SHARED_ARRAYS + MAX_ARGS], *next = facts;
    *next++ = (uintptr_t)launch;
    *next++ = variant->hash;
    for (int axis = 0; axis < 3; axis++)
        *next++ = grid->workgroup[axis];
    for (size_t i = 0; i < variant->param_count; i++)
        *next++ = bits_of(candidate->slots[SLOT_PARAMS + i]);
    for (size_t i = 0; i < launch->define_count; i++) {
        value result;
        TRY(candidate_value(candidate, launch->defines[i].value, &result));
        *next++ = bits_of(result);
    }
    for (size_t i = 0; i < launch->array_count; i++)
        TRY(candidate_count(candidate, launch->arrays[i].size, 0, next++));
    for (size_t i = 0; i < launch->arg_count; i++)
        if (variant->args[launch->args[i]]->type)
            *next++ = candidate_type(candidate, variant->args[launch->args[i]]);
    *out_nickname = hash_bytes(0, facts, (size_t)(next - facts) * sizeof *facts);
    return KTUNE_OK;
}

/* `out_program` is as for program_cache_get. */
static ktune_status find_program(candidate *candidate, const launch_spec *launch,
                                 program_cache *programs, launch_grid *out_grid,
                                 program **out_program)
{
    uint64_t nickname;
    TRY(candidate_grid(candidate, launch, out_grid));
    TRY(make_nickname(candidate, launch, out_grid, &nickname));
    program *known = program_cache_recall(programs, nickname);
    if (out_program)
        *out_program = known;
    if (known)
        return KTUNE_OK;
    program_source source;
    TRY(describe_program(candidate, launch, out_grid, &source));
    TRY(program_cache_get(programs, &source, out_program));
    if (out_program)
        program_cache_name(programs, nickname, *out_program);
    return KTUNE_OK;
}

ktune_status call_start_compiling(candidate *candidate, program_cache *programs)
{
    const variant *variant = candidate->variant;
    for (size_t i = 0; !variant_vendor(variant) && i < variant->launch_count; i++)
        TRY(find_program(candidate, &variant->launches[i], programs, &(launch_grid){0}, NULL));
    return KTUNE_OK;
}

static ktune_status prepare(candidate *candidate, program_cache *programs, call *out_call)
{
    const variant *variant = candidate->variant;
    context *context = programs->context;
    TRY(call_evaluate(candidate, out_call));
    if (variant_vendor(variant)) {
        out_call->grids[0] = (launch_grid){.groups = {1, 1, 1}};
        return variant_vendor(variant)->load();
    }
    for (size_t i = 0; i < variant->launch_count; i++) {
        TRY(find_program(candidate, &variant->launches[i], programs, &out_call->grids[i],
                         &out_call->programs[i]));
        if (context->backend->check_grid)
            TRY(context->backend->check_grid(context, out_call->programs[i], &out_call->grids[i]));
    }
    return KTUNE_OK;
}

ktune_status call_prepare(candidate *candidate, program_cache *programs, call *out_call)
{
    foresight foresight;
    candidate_foresee(candidate, &foresight);
    ktune_status status = prepare(candidate, programs, out_call);
    candidate->foresight = NULL;
    return status;
}
