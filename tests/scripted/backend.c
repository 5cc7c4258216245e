/* A backend for the tests: the cpu backend, with clocks, faults and limits that real ones can't
 * show. This file replaces backends/list.c.
 *
 * A config's parameters say how it behaves: US is its time, TIMER breaks its timer, STICKY ruins
 * the context, and MOST is its compiled limit on threads. An argument `us` overrides US. The
 * environment gives the rest. A .cl source is compiled as C, so that it can have a grid.
 *
 * SCRIPTED_CARDS makes several GPUs, numbered from SCRIPTED_FIRST_CARD, and a setting that ends in
 * _N is for card N alone. With SCRIPTED_COMPILE_US, a user's kernel is neither compiled nor run:
 * the backend sleeps for that long, and at each launch for the config's time. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/backend.h"
#include "backends/support/clock.h"
#include "backends/support/hash.h"

enum { PCI_DOMAIN = 0x7e57 };

extern const backend cpu_backend;

typedef struct scripted_program {
    program *real; /* NULL if it only sleeps */
    double us, timer, sticky, most;
    int us_arg;
    bool idle; /* the probe that only passes time */
} scripted_program;

static backend scripted_backend;
static scripted_program last;
static bool ruined;
static uint64_t samples;
static int card; /* that is being described, or is open */

static const char *setting_text(const char *name)
{
    char own[MAX_NAME];
    SET_TEXT(own, "%s_%d", name, card);
    return getenv(getenv(own) ? own : name);
}

static double setting(const char *name)
{
    const char *text = setting_text(name);
    return text ? strtod(text, NULL) : 0;
}

static void describe(target *target)
{
    const char *name = setting_text("SCRIPTED_GPU");
    target->is_gpu = name != NULL;
    SET_TEXT(target->name, "%s", name ? name : "scripted");
    SET_TEXT(target->driver, "%d", (int)setting("SCRIPTED_DRIVER"));
    SET_TEXT(target->architecture, "sm_%d", (int)setting("SCRIPTED_ARCHITECTURE"));
    target->vendor_id = (uint32_t)setting("SCRIPTED_VENDOR");
    target->prelude_hash = setting("SCRIPTED_COMPILE_US") != 0; /* keeps sham binaries apart */
    if (!setting("SCRIPTED_WORKGROUP"))
        return;
    for (limit limit = LIMIT_WORKGROUP; limit <= LIMIT_GROUPS_Z; limit++)
        target->limits[limit] =
            limit < LIMIT_GROUPS_X ? (uint64_t)setting("SCRIPTED_WORKGROUP") : 65535;
    target->limits[LIMIT_SHARED_MEMORY] = (uint64_t)setting("SCRIPTED_SHARED");
    target->limits[LIMIT_COMPUTE_UNITS] = (uint64_t)setting("SCRIPTED_UNITS");
    target->limits[LIMIT_SUBGROUP_SIZE] = 32;
}

static ktune_status enumerate(target_list *targets)
{
    if (setting("SCRIPTED_CRASH"))
        abort();
    TRY(cpu_backend.enumerate(targets));
    const target host = targets->items[0];
    int first = (int)setting("SCRIPTED_FIRST_CARD"), cards = (int)setting("SCRIPTED_CARDS");
    describe(&targets->items[0]);
    targets->count = cards == 0;
    for (card = first; card < first + cards; card++) {
        target *target = target_list_add(targets);
        *target = host;
        describe(target);
        target->uuid[0] = (uint8_t)card;
        target->uuid[1] = 1;
        target_set_pci_address(target, PCI_DOMAIN, (uint32_t)card, 0);
    }
    return KTUNE_OK;
}

static ktune_status open_context(context *context, const ktune_options *options)
{
    card = context->target.uuid[0];
    if (setting("SCRIPTED_BROKEN"))
        return fail(KTUNE_DRIVER_ERROR, "the card has fallen off the bus");
    return cpu_backend.open(context, options);
}

static ktune_status compile(context *context, const program_source *source, blob *out_binary)
{
    if (!setting("SCRIPTED_COMPILE_US"))
        return cpu_backend.compile(context, source, out_binary);
    usleep((useconds_t)setting("SCRIPTED_COMPILE_US"));
    return blob_allocate(1, out_binary);
}

static double constant(const program_source *source, const char *name)
{
    for (size_t i = 0; i < source->constant_count; i++)
        if (strcmp(source->constants[i].name, name) == 0)
            return source->constants[i].number;
    return 0;
}

static int arg_named(const program_source *source, const char *name)
{
    for (size_t i = 0; i < source->arg_count; i++)
        if (strcmp(source->args[i].name, name) == 0)
            return (int)i;
    return NOT_SET;
}

static ktune_status load(context *context, const program_source *source, blob binary,
                         program **out_program)
{
    scripted_program loaded = {NULL,
                               constant(source, "US"),
                               constant(source, "TIMER"),
                               constant(source, "STICKY"),
                               constant(source, "MOST"),
                               arg_named(source, "us"),
                               strcmp(source->entry, "multiply_on_host") == 0};
    if (source->function || !setting("SCRIPTED_COMPILE_US"))
        TRY(cpu_backend.load(context, source, binary, &loaded.real));
    scripted_program *copy = malloc(sizeof loaded);
    if (!copy)
        abort();
    *copy = loaded;
    *out_program = (program *)copy;
    return KTUNE_OK;
}

static void unload(context *context, program *program)
{
    cpu_backend.unload(context, ((scripted_program *)program)->real);
    free(program);
}

static ktune_status launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args)
{
    last = *(scripted_program *)program;
    last.us = last.us_arg == NOT_SET ? last.us : args[last.us_arg].f32;
    ruined |= last.sticky != 0 || (last.us > 0 && last.us == setting("SCRIPTED_FAIL_US"));
    last.us *= setting("SCRIPTED_SLOWNESS") ? setting("SCRIPTED_SLOWNESS") : 1;
    if (ruined)
        return fail(KTUNE_DEVICE_LOST, "the context is in a sticky error");
    if (last.most)
        TRY(check_kernel_workgroup((uint32_t[]){64, 1, 1}, (uint64_t)last.most));
    if (!last.real)
        usleep((useconds_t)last.us);
    return last.idle || !last.real ? KTUNE_OK : cpu_backend.launch(queue, last.real, grid, args);
}

static double uniform(uint64_t stream)
{
    return ((double)(hash_number(samples, stream) >> 11) + 0.5) * 0x1p-53;
}

/* After a pause, the clock is slow for a dozen timings. */
static double drowsiness(void)
{
    static double last_timed;
    static uint64_t awake_at;
    awake_at = last_timed > 0 && seconds_now() > last_timed + 0.2 ? samples + 12 : awake_at;
    last_timed = seconds_now();
    return samples < awake_at ? 6 : 1;
}

static ktune_status stop_timer(queue *queue, double *out_us)
{
    (void)queue;
    samples++;
    double noise = setting("SCRIPTED_NOISE"), drift = setting("SCRIPTED_DRIFT");
    double normal = sqrt(-2 * log(uniform(0))) * cos(2 * M_PI * uniform(1));
    double spike = noise && uniform(2) < 0.05 ? 3 : 1;
    double us = last.us * exp(noise * normal) * spike / (1 + fmin(drift * (double)samples, 0.3));
    if (setting("SCRIPTED_STEADY_SAMPLES") && (double)samples >= setting("SCRIPTED_STEADY_SAMPLES"))
        us *= setting("SCRIPTED_LATER_SLOWNESS");
    if (scripted_backend.slows_when_idle)
        us = (last.idle ? 1000 : us) * drowsiness();
    const double broken[] = {us, 0, -us, NAN, us - 0x1p36 / 1e3, samples % 2 ? 0 : us};
    *out_us = broken[(int)last.timer];
    return KTUNE_OK;
}

__attribute__((constructor)) static void derive(void)
{
    scripted_backend = cpu_backend;
    scripted_backend.slows_when_idle = setting("SCRIPTED_DOZES") != 0;
    scripted_backend.name = setting("SCRIPTED_WORKGROUP") ? "opencl" : "scripted";
    scripted_backend.languages |= setting("SCRIPTED_WORKGROUP") ? LANGUAGE_BIT(LANGUAGE_OPENCL) : 0;
    /* For selecting only: nothing here can compile those. */
    scripted_backend.languages |=
        setting("SCRIPTED_PORTABLE") ? LANGUAGE_BIT(LANGUAGE_PORTABLE) : 0;
    scripted_backend.enumerate = enumerate;
    scripted_backend.open = open_context;
    scripted_backend.compile = compile;
    scripted_backend.load = load;
    scripted_backend.unload = unload;
    scripted_backend.launch = launch;
    scripted_backend.stop_timer = stop_timer;
}

const backend *const backends[] = {&cpu_backend, &scripted_backend, NULL};
