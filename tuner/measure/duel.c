#include "tuner/measure/duel.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "tuner/measure/compare.h"
#include "tuner/measure/peaks.h"
#include "tuner/support/statistics.h"

/* A processor shares its cores with other programs, and so needs longer than a GPU. */
#define TURN_SECONDS(is_gpu) ((is_gpu) ? 0.003 : 0.02)
#define DUEL_SECONDS(is_gpu) ((is_gpu) ? 0.08 : 1.0)
/* A wait for Vulkan can add 0.4 ms to a turn. That is too much beside a copy, where the question is
 * the last few percent, and shapes are few. */
#define COPY_TURN_SECONDS 0.025
enum { LEAST_ROUNDS = 5, COPY_ALIGNMENT = 512 };

/* A fixture, and copies of its buffers that are used in turn so that none is still cached. */
typedef struct stock {
    fixture fixture;
    ktune_buffer copies[MAX_ARGS];
    size_t copy_count, next;
} stock;

typedef struct side {
    duel *duel;
    const char *name;
    stock *stock;
    ktune_plan *plan; /* NULL for the peer */
    ktune_buffer workspace;
    call call; /* the peer's */
    const ktune_buffer *buffers;
    double turn_seconds;
    size_t calls; /* in one turn by the host's clock */
    series times;
} side;

static ktune_status launch(void *state)
{
    side *side = state;
    if (side->plan)
        return ktune_launch(side->plan, side->duel->queue, side->buffers, side->workspace);
    if (!side->stock->fixture.kernel)
        return queue_copy(side->duel->peer_rig->queue, side->buffers[1], side->buffers[0],
                          side->stock->fixture.operands[0].bytes);
    TRY(call_set_symbols(&side->call, side->duel->peer_rig->queue, side->buffers));
    return call_launch(&side->call, side->duel->peer_rig->queue, side->buffers, side->workspace);
}

static ktune_status make_plan(side *side)
{
    ktune_device *device = side->duel->queue->device;
    const fixture *fixture = &side->stock->fixture;
    request request = {0};
    request_set_shape(&request, fixture->kernel, &fixture->setting.shape);
    TRY(request_plan(device, &request, 0, &side->plan));
    return buffer_allocate(device->context, ktune_plan_workspace_size(side->plan),
                           &side->workspace);
}

/* A source and a destination, each half of what the other fixture's kernel moves. */
static ktune_status create_copy_fixture(rig *rig, const fixture *other, fixture *out_fixture)
{
    static const arg_spec plain;
    candidate sizes;
    candidate_init(&sizes, other->kernel, other->kernel->variants, rig_target(rig),
                   &other->setting.shape);
    size_t bytes =
        round_up(max_u64((size_t)candidate_number(&sizes, other->kernel->bytes, 0) / 2, 1), 4);
    *out_fixture = (fixture){.rig = rig, .count = 2};
    for (size_t i = 0; i < out_fixture->count; i++) {
        operand *operand = &out_fixture->operands[i];
        size_t room = round_up(bytes, COPY_ALIGNMENT);
        *operand = (struct operand){.spec = &plain, .bytes = bytes};
        TRY(buffer_allocate(rig->queue->context, room, &operand->initial));
        TRY(rig_fill(rig, operand->initial, room, KTUNE_F32, 1));
        out_fixture->buffers[i] = operand->initial;
    }
    return KTUNE_OK;
}

static ktune_status prepare_peer(side *side, const entrant *peer)
{
    const fixture *fixture = &side->stock->fixture;
    rig *rig = fixture->rig;
    candidate candidate;
    TRY(candidate_enter(&candidate, fixture->kernel, rig_target(rig), &fixture->setting.shape, peer,
                        NULL));
    TRY(call_prepare(&candidate, &rig->programs, &side->call));
    return buffer_allocate(rig->queue->context, side->call.workspace_bytes, &side->workspace);
}

/* The peer is checked too, which shows that it works in the same precision. The bounds are
 * those of a plain sum, and a peer must not lose its fastest method for being a transform. */
static ktune_status check_side(side *side)
{
    enum { TRANSFORM_LEEWAY = 256 };
    fixture *fixture = &side->stock->fixture;
    fault fault;
    TRY(fixture_reset(fixture, 0));
    TRY(launch(side));
    const vendor_session *session = fixture->rig->queue->session;
    bool has_transformed =
        !side->plan && variant_vendor(side->call.variant) && session->has_transformed;
    TRY(fixture_compare(fixture, has_transformed ? TRANSFORM_LEEWAY : 1, &fault));
    return fault.kind == FAULT_NONE
               ? KTUNE_OK
               : fail(KTUNE_DRIVER_ERROR, "%s is wrong: %s", side->name, ktune_last_error());
}

static ktune_status make_copies(stock *stock, bool cold)
{
    const fixture *fixture = &stock->fixture;
    queue *queue = fixture->rig->queue;
    size_t total = COPY_ALIGNMENT;
    for (size_t i = 0; i < fixture->count; i++)
        total += round_up(fixture->operands[i].bytes, COPY_ALIGNMENT);
    stock->copy_count = cold ? 1 + divide_up(rig_eviction_bytes(fixture->rig), total) : 1;
    for (size_t i = 0; i < fixture->count; i++) {
        const operand *operand = &fixture->operands[i];
        size_t stride = round_up(operand->bytes, COPY_ALIGNMENT),
               bytes = stride * stock->copy_count;
        TRY(buffer_allocate(queue->context, bytes, &stock->copies[i]));
        TRY(queue_copy(queue, stock->copies[i], fixture_data(fixture, operand->initial), stride));
        for (size_t done = stride; done < bytes; done *= 2)
            TRY(queue_copy(queue, buffer_at(stock->copies[i], done), stock->copies[i],
                           min_u64(done, bytes - done)));
    }
    return backend_of(queue)->wait(queue);
}

/* A library's threads spin for a while after a call, and would take cores from the other side. */
static void wait_until_idle(void)
{
    for (int i = 0; i < 200; i++) {
        double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        usleep(10000);
        if (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before < 0.001)
            return;
    }
}

static ktune_status run_calls(side *side, size_t calls, double *out_us)
{
    stock *stock = side->stock;
    queue *queue = stock->fixture.rig->queue;
    ktune_buffer buffers[MAX_ARGS] = {0};
    side->buffers = buffers;
    ktune_status status = KTUNE_OK;
    double started = seconds_now();
    for (size_t call = 0; call < calls && status == KTUNE_OK; call++) {
        stock->next = (stock->next + 1) % stock->copy_count;
        for (size_t i = 0; i < stock->fixture.count; i++)
            buffers[i] =
                buffer_at(stock->copies[i],
                          stock->next * round_up(stock->fixture.operands[i].bytes, COPY_ALIGNMENT));
        status = launch(side);
    }
    side->buffers = stock->fixture.buffers;
    TRY(status);
    TRY(backend_of(queue)->wait(queue));
    *out_us = (seconds_now() - started) * 1e6 / (double)calls;
    return KTUNE_OK;
}

/* One call wakes the side's threads or takes the GPU over from the other API; the rest are timed.
 */
static ktune_status turn_by_host(side *side, double *out_us)
{
    bool is_gpu = rig_target(side->stock->fixture.rig)->is_gpu;
    if (!is_gpu)
        wait_until_idle();
    TRY(run_calls(side, 1, out_us));
    TRY(run_calls(side, max_u64(side->calls, 1), out_us));
    side->calls = (size_t)fmin(side->turn_seconds * 1e6 / *out_us, 4096);
    return KTUNE_OK;
}

static ktune_status take_turn(side *side, bool by_device_timer, bool cold, double *out_us)
{
    fixture *fixture = &side->stock->fixture;
    progress_begin(fixture->rig->progress, STEP_SETUP);
    if (!by_device_timer)
        return turn_by_host(side, out_us);
    TRY(fixture_rewind(fixture));
    TRY(rig_time(fixture->rig, cold, launch, side, out_us));
    return time_is_valid(*out_us)
               ? KTUNE_OK
               : fail(KTUNE_DRIVER_ERROR, "the device's timer gives %g us", *out_us);
}

static ktune_status alternate(side sides[2], bool cold, duel_result *result)
{
    double end = seconds_now() + DUEL_SECONDS(rig_target(sides->duel->rig)->is_gpu), warm_up;
    for (int i = 0; i < 2; i++)
        TRY(take_turn(&sides[i], result->by_device_timer, cold, &warm_up));
    for (size_t round = 0; round < MAX_ROUNDS && (round < LEAST_ROUNDS || seconds_now() < end);
         round++) {
        for (size_t turn = 0; turn < 2; turn++) {
            side *side = &sides[(round + turn) % 2];
            TRY(take_turn(side, result->by_device_timer, cold,
                          &side->times.us[side->times.count++]));
        }
    }
    result->time_us = series_median(sides[0].times);
    result->peer_time_us = series_median(sides[1].times);
    result->speedup = result->peer_time_us / result->time_us;
    return KTUNE_OK;
}

/* A library's one parameter, if it has any, is its algorithm. */
static ktune_status find_fastest_algorithm(side *side, bool by_device_timer, bool cold,
                                           entrant *fastest)
{
    enum { SAMPLES = 3 };
    const fixture *fixture = &side->stock->fixture;
    const variant *variant = &fixture->kernel->variants[fastest->variant];
    double least = INFINITY;
    entrant next = *fastest;
    for (next.config.choices[0] = 0;
         variant->param_count && next.config.choices[0] < variant->params->value_count;
         next.config.choices[0]++) {
        series times = {.count = SAMPLES};
        TRY(prepare_peer(side, &next));
        buffer_release(fixture->rig->queue->context, &side->workspace);
        bool works = launch(side) == KTUNE_OK;
        for (size_t i = 0; works && i < SAMPLES; i++)
            TRY(take_turn(side, by_device_timer, cold, &times.us[i]));
        if (works && series_median(times) < least) {
            least = series_median(times);
            *fastest = next;
        }
    }
    return KTUNE_OK;
}

/* Each API's timer counts its own share of a launch, so the peer is given ours in place of its own.
 */
static ktune_status even_out_timers(duel *duel, duel_result *result)
{
    if (!result->by_device_timer || duel->rig == duel->peer_rig)
        return KTUNE_OK;
    if (duel->launch_us == 0) {
        TRY(measure_launch(duel->peer_rig, &duel->peer_launch_us));
        TRY(measure_launch(duel->rig, &duel->launch_us));
    }
    result->peer_time_us = fmax(result->peer_time_us - duel->peer_launch_us, 0) + duel->launch_us;
    result->speedup = result->peer_time_us / result->time_us;
    return KTUNE_OK;
}

static const vendor *vendor_of(const rival *peer)
{
    return peer->kernel ? variant_vendor(&peer->kernel->variants[peer->entrant.variant]) : NULL;
}

static ktune_status fill_stocks(side sides[2], const kernel *kernel, const shape *shape,
                                const rival *peer)
{
    const duel *duel = sides->duel;
    fixture *ours = &sides[0].stock->fixture, *theirs = &sides[1].stock->fixture;
    sides[0].buffers = ours->buffers;
    sides[1].buffers = theirs->buffers;
    TRY(fixture_create(duel->rig, kernel, &(setting){*shape}, ours));
    if (theirs == ours)
        return KTUNE_OK;
    return peer->kernel
               ? fixture_create(duel->peer_rig, peer->kernel, &(setting){peer->shape}, theirs)
               : create_copy_fixture(duel->peer_rig, ours, theirs);
}

static void describe_sides(const side sides[2], const rival *peer, duel_result *result)
{
    SET_TEXT(result->variant, "%s", sides[0].plan->call.variant->name);
    SET_TEXT(result->config, "%s", sides[0].plan->config);
    result->tier = sides[0].plan->choice.tier;
    SET_TEXT(result->peer_version, "%s",
             vendor_of(peer) ? sides->duel->peer_rig->queue->session->version : "");
    if (!peer->kernel || peer->kernel == sides[0].stock->fixture.kernel)
        return;
    char sizes[MAX_PAIRS_TEXT];
    shape_format(peer->kernel, &peer->shape, sizes);
    text_append(result->peer_version, sizeof result->peer_version, " (dense %s in %s at %s)",
                peer->kernel->name, dtypes[peer->kernel->dtype].name, sizes);
}

static ktune_status run_sides(side sides[2], const kernel *kernel, const shape *shape,
                              const rival *peer, bool cold, duel_result *result)
{
    const duel *duel = sides->duel;
    result->by_device_timer =
        rig_target(duel->rig)->is_gpu && (!vendor_of(peer) || vendor_of(peer)->timed_alike);
    TRY(fill_stocks(sides, kernel, shape, peer));
    for (int i = 0; i < 2; i++)
        if (!result->by_device_timer && !sides[i].stock->copy_count)
            TRY(make_copies(sides[i].stock, cold));
    TRY(make_plan(&sides[0]));
    TRY(check_side(&sides[0]));
    if (peer->kernel) {
        entrant fastest = peer->entrant;
        if (vendor_of(peer))
            TRY(find_fastest_algorithm(&sides[1], result->by_device_timer, cold, &fastest));
        TRY(prepare_peer(&sides[1], &fastest));
        TRY(check_side(&sides[1]));
    }
    describe_sides(sides, peer, result);
    TRY(alternate(sides, cold, result));
    return even_out_timers(sides->duel, result);
}

ktune_status duel_run(duel *duel, const kernel *kernel, const shape *shape, const rival *peer,
                      bool cold, duel_result *out_result)
{
    stock stocks[2] = {0};
    bool apart = duel->rig != duel->peer_rig || peer->kernel != kernel;
    side sides[2] = {{.duel = duel, .name = "ktune", .stock = &stocks[0]},
                     {.duel = duel, .name = "the peer", .stock = &stocks[apart]}};
    sides[0].turn_seconds = sides[1].turn_seconds =
        peer->kernel ? TURN_SECONDS(rig_target(duel->rig)->is_gpu) : COPY_TURN_SECONDS;
    ktune_status status = run_sides(sides, kernel, shape, peer, cold, out_result);
    for (int i = 0; i < 2; i++) {
        fixture_free(&stocks[i].fixture);
        for (size_t b = 0; b < MAX_ARGS; b++)
            buffer_release((i ? duel->peer_rig : duel->rig)->queue->context, &stocks[i].copies[b]);
        buffer_release((i ? duel->peer_rig : duel->rig)->queue->context, &sides[i].workspace);
        ktune_plan_destroy(sides[i].plan);
    }
    return status;
}
