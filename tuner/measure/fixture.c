#include "tuner/measure/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "tuner/measure/expect.h"
#include "tuner/measure/functions.h"
#include "tuner/measure/tolerance.h"

/* Past an input lie NaNs, so that reading there spoils the result. Past an output lie numbers,
 * since `y[i] += x[i]` would leave a NaN as it was. */
#define INPUT_GUARD 0x7FFB7FFBU
#define OUTPUT_GUARD 0x3FE53FE5U
#define MINUS_ONE 0xBF800000U

static ktune_status copy_whole(const fixture *fixture, const operand *operand, ktune_buffer to,
                               ktune_buffer from)
{
    return queue_copy(fixture->rig->queue, to, from, fixture_whole_bytes(fixture, operand));
}

static ktune_status fill_initial(fixture *fixture, const operand *operand)
{
    rig *rig = fixture->rig;
    ktune_buffer data = fixture_data(fixture, operand->initial);
    TRY(rig_fill(rig, operand->initial, fixture_whole_bytes(fixture, operand), 0,
                 operand_is_output(operand) ? OUTPUT_GUARD : INPUT_GUARD));
    return operand->is_read ? operand_fill(operand, fixture->sizes.slots, rig, data)
                            : rig_fill(rig, data, operand->bytes, 0, POISON);
}

static ktune_status allocate_operand(fixture *fixture, operand *operand)
{
    context *context = fixture->rig->queue->context;
    size_t bytes = fixture_whole_bytes(fixture, operand);
    TRY(buffer_allocate(context, bytes, &operand->work));
    TRY(buffer_allocate(context, bytes, &operand->initial));
    TRY(fill_initial(fixture, operand));
    if (!operand_is_output(operand))
        return KTUNE_OK;

    TRY(buffer_allocate(context, bytes, &operand->expected));
    TRY(buffer_allocate(context, operand->count * sizeof(float), &operand->bound));
    TRY(copy_whole(fixture, operand, operand->expected, operand->initial));
    return rig_fill(fixture->rig, operand->bound, operand->count * sizeof(float), 0, MINUS_ONE);
}

/* Refuses a shape before the system runs out of memory, which it may do by ending a process. */
static ktune_status check_memory(const fixture *fixture)
{
    uint64_t need = 0;
    for (size_t i = 0; i < fixture->count; i++)
        need += fixture->operands[i].bytes * (operand_is_output(&fixture->operands[i]) ? 4 : 2);
    return target_check(rig_target(fixture->rig), LIMIT_MEMORY, need);
}

static void note_inputs(fixture *fixture)
{
    fixture_facts *facts = &fixture->facts;
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (operand_is_output(operand))
            facts->longest_output = max_u64(facts->longest_output, operand->count);
        if (operand->spec->fill.is_by_function)
            facts->longest_input = max_u64(facts->longest_input, operand->count);
        if (!operand->is_random || operand->count == 0)
            continue;
        facts->longest_input = max_u64(facts->longest_input, operand->count);
        facts->has_random_floats |= dtype_is_float(operand->type);
        if (!dtype_is_float(operand->type) && dtypes[operand->type].size > 1 &&
            !fill_is_given(&operand->spec->fill))
            facts->narrow_integers |= UINT64_C(1) << i;
    }
}

static ktune_status hash_buffer(queue *queue, ktune_buffer buffer, size_t bytes, uint64_t *hash)
{
    static char piece[MIB];
    for (size_t done = 0; buffer.handle && done < bytes; done += sizeof piece) {
        size_t size = min_u64(bytes - done, sizeof piece);
        TRY(queue_read(queue, piece, buffer_at(buffer, done), size));
        *hash = hash_bytes(*hash, piece, size);
    }
    return KTUNE_OK;
}

static ktune_status hash_data(const fixture *fixture, uint64_t *out_hash)
{
    queue *queue = fixture->rig->queue;
    *out_hash = 0;
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        TRY(hash_buffer(queue, operand->initial, fixture_whole_bytes(fixture, operand), out_hash));
        TRY(hash_buffer(queue, operand->expected, fixture_whole_bytes(fixture, operand), out_hash));
    }
    return KTUNE_OK;
}

static ktune_status hash_bounds(const fixture *fixture, const operand *operand, uint64_t *out_hash)
{
    *out_hash = 0;
    return hash_buffer(fixture->rig->queue, operand->bound, operand->count * sizeof(float),
                       out_hash);
}

ktune_status fixture_create(rig *rig, const kernel *kernel, const setting *setting,
                            fixture *out_fixture)
{
    static const arg_spec workspace = {
        .declared = {.name = "the workspace", .type = KTUNE_U8, .writable = true}};
    fixture *fixture = out_fixture;
    *fixture = (struct fixture){.rig = rig,
                                .kernel = kernel,
                                .setting = *setting,
                                .front = GUARD_BYTES + setting->skew,
                                .workspace = {.spec = &workspace, .type = KTUNE_U8}};
    progress_begin(rig->progress, STEP_SETUP);
    candidate_init(&fixture->sizes, kernel, &kernel->variants[0], rig_target(rig), &setting->shape);
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (arg_is_buffer(kernel->variants[0].args[i]))
            TRY(operand_describe(&fixture->sizes, i, &fixture->operands[fixture->count++]));
    TRY(check_memory(fixture));
    operands_choose_data(fixture->operands, fixture->count, setting->data);
    note_inputs(fixture);

    for (size_t i = 0; i < fixture->count; i++) {
        TRY(allocate_operand(fixture, &fixture->operands[i]));
        fixture->buffers[i] = fixture_data(fixture, fixture->operands[i].work);
        fixture->alignments[i] = buffer_alignment(backend_of(rig->queue), fixture->buffers[i]);
    }
    if (kernel->inputs) {
        progress_begin(rig->progress, STEP_REFERENCE);
        TRY(function_fill_inputs(fixture));
    }
    TRY(fixture_reset(fixture, 0));
    progress_begin(rig->progress, STEP_REFERENCE);
    if (kernel->host_reference)
        return expect_built_in(fixture);
    TRY(expect_users(fixture));
    return hash_data(fixture, &fixture->checksum);
}

static void free_operand(context *context, operand *operand)
{
    buffer_release(context, &operand->work);
    buffer_release(context, &operand->initial);
    buffer_release(context, &operand->expected);
    buffer_release(context, &operand->bound);
    buffer_release(context, &operand->links);
}

void fixture_free(fixture *fixture)
{
    if (!fixture->rig)
        return;
    queue *queue = fixture->rig->queue;
    backend_of(queue)->wait(queue);
    for (size_t i = 0; i < fixture->count; i++)
        free_operand(queue->context, &fixture->operands[i]);
    free_operand(queue->context, &fixture->workspace);
    tolerance_free(fixture->tolerance);
    memset(fixture, 0, sizeof *fixture);
}

/* A workspace is always aligned, and `initial` holds just one guard zone to compare with. */
static ktune_status reset_workspace(fixture *fixture, size_t bytes)
{
    rig *rig = fixture->rig;
    operand *workspace = &fixture->workspace;
    workspace->bytes = round_up(bytes, 8);
    if (bytes == 0)
        return KTUNE_OK;
    if (bytes > fixture->workspace_capacity) {
        TRY(backend_of(rig->queue)->wait(rig->queue));
        free_operand(rig->queue->context, workspace);
        fixture->workspace_capacity = 0;
        TRY(buffer_allocate(rig->queue->context, fixture_whole_bytes(fixture, workspace),
                            &workspace->work));
        TRY(buffer_allocate(rig->queue->context, GUARD_BYTES, &workspace->initial));
        TRY(rig_fill(rig, workspace->initial, GUARD_BYTES, 0, OUTPUT_GUARD));
        fixture->workspace_capacity = bytes;
    }
    TRY(queue_copy(rig->queue, workspace->work, workspace->initial, GUARD_BYTES));
    TRY(rig_fill(rig, buffer_at(workspace->work, GUARD_BYTES), workspace->bytes, 0, POISON));
    return queue_copy(rig->queue, buffer_at(workspace->work, GUARD_BYTES + workspace->bytes),
                      workspace->initial, GUARD_BYTES);
}

ktune_status fixture_reset(fixture *fixture, size_t workspace_bytes)
{
    for (const operand *operand = fixture->operands; operand < fixture->operands + fixture->count;
         operand++)
        TRY(copy_whole(fixture, operand, operand->work, operand->initial));
    return reset_workspace(fixture, workspace_bytes);
}

ktune_status fixture_rewind(fixture *fixture)
{
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        if (operand->spec->declared.writable)
            TRY(queue_copy(fixture->rig->queue, fixture->buffers[i],
                           fixture_data(fixture, operand->initial), operand->bytes));
    }
    return KTUNE_OK;
}

ktune_status fixture_attach(fixture *fixture, call *call)
{
    for (size_t i = 0; i < call->variant->arg_count; i++)
        if (arg_is_buffer(call->variant->args[i]))
            call->args[i].guard_bytes = GUARD_BYTES;
    return call_set_symbols(call, fixture->rig->queue, fixture->buffers);
}

ktune_status fixture_launch_on(fixture *fixture, const call *call, const ktune_buffer *buffers)
{
    return call_launch(call, fixture->rig->queue, buffers,
                       buffer_at(fixture->workspace.work, GUARD_BYTES));
}

ktune_status fixture_set_bounds(fixture *fixture, operand *output, const float *bounds)
{
    TRY(queue_write(fixture->rig->queue, output->bound, bounds, output->count * sizeof(float)));
    return fixture->tolerance ? hash_bounds(fixture, output, &output->bound_hash) : KTUNE_OK;
}

ktune_status fixture_is_intact(const fixture *fixture, bool *out_is_intact)
{
    uint64_t hash;
    *out_is_intact = true;
    if (!fixture->tolerance)
        return KTUNE_OK;
    TRY(hash_data(fixture, &hash));
    *out_is_intact = hash == fixture->checksum;
    for (size_t i = 0; i < fixture->count; i++) {
        TRY(hash_bounds(fixture, &fixture->operands[i], &hash));
        *out_is_intact &= hash == fixture->operands[i].bound_hash;
    }
    return KTUNE_OK;
}
