/* A backend for the tests: the cpu backend, with clocks, faults and limits that real ones can't
 * show. This file replaces backends/list.c.
 *
 * A config's parameters say how it behaves: US is its time, TIMER breaks its timer, STICKY ruins
 * the context, and MOST is its compiled limit on threads. An argument `us` overrides US. The
 * environment gives the rest. A .cl source is compiled as C, so that it can have a grid. */
#include <math.h>
#include <stdlib.h>

#include "backends/backend.h"
#include "backends/support/hash.h"

extern const backend cpu_backend;

typedef struct scripted_program {
    program *real;
    double us, timer, sticky, most;
    int us_arg;
    bool idle; /* the probe that only passes time */
} scripted_program;

static backend scripted_backend;
static scripted_program last;
static bool ruined;
static uint64_t samples;

static double setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : 0;
}

static ktune_status enumerate(target_list *targets)
{
    if (setting("SCRIPTED_CRASH"))
        abort();
    TRY(cpu_backend.enumerate(targets));
    target *target = &targets->items[0];
    const char *name = getenv("SCRIPTED_GPU");
    target->is_gpu = name != NULL;
    SET_TEXT(target->name, "%s", name ? name : "scripted");
    SET_TEXT(target->driver, "%d", (int)setting("SCRIPTED_DRIVER"));
    SET_TEXT(target->architecture, "sm_%d", (int)setting("SCRIPTED_ARCHITECTURE"));
    target->vendor_id = (uint32_t)setting("SCRIPTED_VENDOR");
    if (!setting("SCRIPTED_WORKGROUP"))
        return KTUNE_OK;
    for (limit limit = LIMIT_WORKGROUP; limit <= LIMIT_GROUPS_Z; limit++)
        target->limits[limit] =
            limit < LIMIT_GROUPS_X ? (uint64_t)setting("SCRIPTED_WORKGROUP") : 65535;
    target->limits[LIMIT_SHARED_MEMORY] = (uint64_t)setting("SCRIPTED_SHARED");
    target->limits[LIMIT_COMPUTE_UNITS] = (uint64_t)setting("SCRIPTED_UNITS");
    target->limits[LIMIT_SUBGROUP_SIZE] = 32;
    return KTUNE_OK;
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
    ruined |= last.sticky != 0;
    if (ruined)
        return fail(KTUNE_DEVICE_LOST, "the context is in a sticky error");
    if (last.most)
        TRY(check_kernel_workgroup((uint32_t[]){64, 1, 1}, (uint64_t)last.most));
    return last.idle ? KTUNE_OK : cpu_backend.launch(queue, last.real, grid, args);
}

static double uniform(uint64_t stream)
{
    return ((double)(hash_number(samples, stream) >> 11) + 0.5) * 0x1p-53;
}

static ktune_status stop_timer(queue *queue, double *out_us)
{
    (void)queue;
    samples++;
    double noise = setting("SCRIPTED_NOISE"), drift = setting("SCRIPTED_DRIFT");
    double normal = sqrt(-2 * log(uniform(0))) * cos(2 * M_PI * uniform(1));
    double spike = noise && uniform(2) < 0.05 ? 3 : 1;
    double us = last.us * exp(noise * normal) * spike / (1 + fmin(drift * (double)samples, 0.3));
    const double broken[] = {us, 0, -us, NAN, us - 0x1p36 / 1e3, samples % 2 ? 0 : us};
    *out_us = broken[(int)last.timer];
    return KTUNE_OK;
}

__attribute__((constructor)) static void derive(void)
{
    scripted_backend = cpu_backend;
    scripted_backend.name = setting("SCRIPTED_WORKGROUP") ? "opencl" : "scripted";
    scripted_backend.languages |= setting("SCRIPTED_WORKGROUP") ? LANGUAGE_BIT(LANGUAGE_OPENCL) : 0;
    /* For selecting only: nothing here can compile those. */
    scripted_backend.languages |=
        setting("SCRIPTED_PORTABLE") ? LANGUAGE_BIT(LANGUAGE_PORTABLE) : 0;
    scripted_backend.enumerate = enumerate;
    scripted_backend.load = load;
    scripted_backend.unload = unload;
    scripted_backend.launch = launch;
    scripted_backend.stop_timer = stop_timer;
}

const backend *const backends[] = {&cpu_backend, &scripted_backend, NULL};
