#include "tuner/measure/chain.h"

#include "backends/support/numbers.h"

/* The host must enqueue a chain while the device is busy with the lead-in. */
enum { MOST_LINKS = 8, LINK_ALIGNMENT = 4096 };
#define CHAIN_BYTES (512 * MIB)

typedef struct chain {
    fixture *fixture;
    const call *call;
    size_t copies;
} chain;

static size_t link_bytes(const fixture *fixture, const operand *operand)
{
    return round_up(fixture_whole_bytes(fixture, operand), LINK_ALIGNMENT);
}

/* Inputs are copied once, and outputs each time. */
static ktune_status rewind_links(const chain *chain, operand *operand)
{
    const fixture *fixture = chain->fixture;
    size_t step = link_bytes(fixture, operand);
    if (!operand->links.handle)
        TRY(buffer_allocate(fixture->rig->queue->context, chain->copies * step, &operand->links));
    else if (!operand_is_output(operand))
        return KTUNE_OK;
    for (size_t link = 0; link < chain->copies; link++)
        TRY(queue_copy(fixture->rig->queue, buffer_at(operand->links, link * step),
                       operand->initial, fixture_whole_bytes(fixture, operand)));
    return KTUNE_OK;
}

static ktune_status launch_links(void *state)
{
    const chain *chain = state;
    fixture *fixture = chain->fixture;
    for (size_t link = 0; link < chain->copies; link++) {
        ktune_buffer buffers[MAX_ARGS] = {0};
        for (size_t i = 0; i < fixture->count; i++) {
            const operand *operand = &fixture->operands[i];
            buffers[i] = fixture_data(
                fixture, buffer_at(operand->links, link * link_bytes(fixture, operand)));
        }
        TRY(fixture_launch_on(fixture, chain->call, buffers));
    }
    return fixture_launch_on(fixture, chain->call, fixture->buffers);
}

ktune_status chain_time(fixture *fixture, const call *call, double *out_us)
{
    size_t bytes = 1;
    for (size_t i = 0; i < fixture->count; i++)
        bytes += link_bytes(fixture, &fixture->operands[i]);
    chain chain = {fixture, call, min_u64(CHAIN_BYTES / bytes, MOST_LINKS - 1)};
    for (size_t i = 0; chain.copies > 0 && i < fixture->count; i++)
        TRY(rewind_links(&chain, &fixture->operands[i]));
    TRY(rig_time(fixture->rig, true, launch_links, &chain, out_us));
    *out_us /= (double)(chain.copies + 1);
    return KTUNE_OK;
}
