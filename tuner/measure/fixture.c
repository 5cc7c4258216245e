#include "tuner/measure/fixture.h"

#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"

/* Past an input lie NaNs, so that reading there spoils the result. Past an output lie numbers,
 * since `y[i] += x[i]` would leave a NaN as it was. */
#define INPUT_GUARD 0x7FFB7FFBU
#define OUTPUT_GUARD 0x3FE53FE5U
#define MINUS_ONE 0xBF800000U

static size_t whole_bytes(const fixture *fixture, const operand *operand)
{
    return fixture->front + round_up(operand->bytes, 8) + GUARD_BYTES;
}

static ktune_status copy_whole(const fixture *fixture, const operand *operand, ktune_buffer to,
                               ktune_buffer from)
{
    return queue_copy(fixture->rig->queue, to, from, whole_bytes(fixture, operand));
}

static ktune_status fill_initial(const fixture *fixture, const operand *operand, value *slots)
{
    rig *rig = fixture->rig;
    const arg_spec *spec = operand->spec;
    ktune_buffer data = fixture_data(fixture, operand->initial);
    TRY(rig_fill(rig, operand->initial, whole_bytes(fixture, operand), 0,
                 spec->declared.writable ? OUTPUT_GUARD : INPUT_GUARD));
    if (!operand->is_read)
        return rig_fill(rig, data, operand->bytes, 0, POISON);
    if (!spec->fill && !spec->file)
        return rig_fill(rig, data, operand->bytes, operand_random_type(operand),
                        operand_seed(operand));
    blob contents;
    TRY(operand_contents(operand, slots, &contents));
    ktune_status status = queue_write(rig->queue, data, contents.data, operand->bytes);
    blob_free(&contents);
    return status;
}

static ktune_status create_operand(const fixture *fixture, candidate *sizes, operand *operand)
{
    context *context = fixture->rig->queue->context;
    const arg_spec *spec = operand->spec;
    launch_arg sized;
    value is_read = integer_value(spec->is_read);
    TRY(candidate_arg(sizes, spec, &sized));
    if (spec->read_if)
        TRY(expr_evaluate(spec->read_if, sizes->slots, &is_read));
    operand->bytes = sized.bytes;
    operand->type = candidate_type(sizes, spec);
    operand->count = sized.bytes / dtypes[operand->type].size;
    operand->is_read = value_truth(is_read);

    TRY(buffer_allocate(context, whole_bytes(fixture, operand), &operand->work));
    TRY(buffer_allocate(context, whole_bytes(fixture, operand), &operand->initial));
    TRY(fill_initial(fixture, operand, sizes->slots));
    if (!spec->declared.writable)
        return KTUNE_OK;
    TRY(buffer_allocate(context, whole_bytes(fixture, operand), &operand->expected));
    TRY(buffer_allocate(context, operand->count * sizeof(float), &operand->bound));
    TRY(copy_whole(fixture, operand, operand->expected, operand->initial));
    return rig_fill(fixture->rig, operand->bound, operand->count * sizeof(float), 0, MINUS_ONE);
}

/* Refuses a shape before the system runs out of memory, which it may do by ending a process. */
static ktune_status check_memory(const fixture *fixture, candidate *sizes)
{
    uint64_t need = 0;
    for (size_t i = 0; i < fixture->kernel->arg_count; i++) {
        const arg_spec *spec = &sizes->variant->args[i];
        launch_arg sized;
        TRY(candidate_arg(sizes, spec, &sized));
        need += sized.bytes * (spec->declared.writable ? 4 : 2);
    }
    return target_check(rig_target(fixture->rig), LIMIT_MEMORY, need);
}

ktune_status fixture_create(rig *rig, const kernel *kernel, const shape *shape, size_t skew,
                            fixture *out_fixture)
{
    static const arg_spec workspace = {
        .declared = {.name = "the workspace", .type = KTUNE_U8, .writable = true}};
    fixture *fixture = out_fixture;
    *fixture = (struct fixture){.rig = rig,
                                .kernel = kernel,
                                .shape = *shape,
                                .front = GUARD_BYTES + skew,
                                .workspace = {.spec = &workspace, .type = KTUNE_U8}};
    progress_begin(rig->progress, STEP_SETUP);
    candidate sizes;
    candidate_init(&sizes, kernel, &kernel->variants[0], rig_target(rig), shape);
    TRY(check_memory(fixture, &sizes));
    for (size_t i = 0; i < kernel->arg_count; i++) {
        if (!arg_is_buffer(&sizes.variant->args[i]))
            continue;
        size_t b = fixture->count++;
        fixture->operands[b] = (operand){.spec = &sizes.variant->args[i], .index = i};
        TRY(create_operand(fixture, &sizes, &fixture->operands[b]));
        fixture->buffers[b] = fixture_data(fixture, fixture->operands[b].work);
        fixture->alignments[b] = buffer_alignment(backend_of(rig->queue), fixture->buffers[b]);
    }
    TRY(fixture_reset(fixture, 0));
    TRY(fixture_expect(fixture));
    return backend_of(rig->queue)->wait(rig->queue);
}

static void free_operand(context *context, operand *operand)
{
    buffer_release(context, &operand->work);
    buffer_release(context, &operand->initial);
    buffer_release(context, &operand->expected);
    buffer_release(context, &operand->bound);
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
        TRY(buffer_allocate(rig->queue->context, whole_bytes(fixture, workspace),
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
        if (arg_is_buffer(&call->variant->args[i]))
            call->args[i].guard_bytes = GUARD_BYTES;
    return call_set_symbols(call, fixture->rig->queue, fixture->buffers);
}

ktune_status fixture_launch(fixture *fixture, const call *call)
{
    return call_launch(call, fixture->rig->queue, fixture->buffers,
                       buffer_at(fixture->workspace.work, GUARD_BYTES));
}

static ktune_status hash_buffer(queue *queue, ktune_buffer buffer, size_t bytes, uint64_t *hash)
{
    static char piece[4 * MIB];
    for (size_t done = 0; buffer.handle && done < bytes; done += sizeof piece) {
        size_t size = min_u64(bytes - done, sizeof piece);
        TRY(queue_read(queue, piece, buffer_at(buffer, done), size));
        *hash = hash_bytes(*hash, piece, size);
    }
    return KTUNE_OK;
}

ktune_status fixture_checksum(const fixture *fixture, uint64_t *out_hash)
{
    queue *queue = fixture->rig->queue;
    *out_hash = 0;
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        TRY(hash_buffer(queue, operand->initial, whole_bytes(fixture, operand), out_hash));
        TRY(hash_buffer(queue, operand->expected, whole_bytes(fixture, operand), out_hash));
        TRY(hash_buffer(queue, operand->bound, operand->count * sizeof(float), out_hash));
    }
    return KTUNE_OK;
}
