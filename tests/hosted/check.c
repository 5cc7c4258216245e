/* Checks the cpu backend's variants without the tuner or any library, so that it can run under an
 * emulator, on a stand-in for AMX, and as if on any number of cores. It takes each kernel's check
 * shapes and smaller ones near them, a random config, and a sample of the reference's parts. Every
 * buffer has an allocation of its own, whose ends a sanitizer watches.
 *
 * usage: check ROUNDS MOST_FLOPS [FEATURE], where the feature is one that a variant must require */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/pool.h"
#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/candidate.h"
#include "kernels/engine/pairs.h"
#include "tests/hosted/machine.h"

enum { THREADS = 3, SAMPLED_PARTS = 24, GRAIN = 17 };

typedef struct expected {
    size_t arg, index;
    double value, bound;
} expected;

/* The inputs at one shape, and what the reference makes of them. */
typedef struct problem {
    reference_job job;
    launch_arg args[MAX_ARGS];
    ktune_dtype types[MAX_ARGS];
    expected *results;
    size_t count, room;
} problem;

static uint32_t pick(size_t count)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((state >> 33) % count);
}

static void read_input(const reference_job *job, size_t arg, size_t first, size_t stride,
                       size_t count, double *out)
{
    const problem *problem = (const struct problem *)job;
    for (size_t i = 0; i < count; i++)
        out[i] = dtype_load(problem->types[arg], job->args[arg].buffer.handle, first + i * stride);
}

static void keep_result(const reference_job *job, size_t arg, size_t index, double value,
                        double bound)
{
    problem *problem = (struct problem *)job;
    ktune_dtype type = problem->types[arg];
    if (type == KTUNE_F16 && fabs(value) >= 65520)
        value *= INFINITY;
    if (dtype_is_float(type) && isfinite(value))
        bound += ldexp(2 * fabs(value), -(int)dtypes[type].mantissa_bits) +
                 (type == KTUNE_F16 ? 0x1p-24 : 0);
    if (problem->count == problem->room) {
        problem->room = 2 * problem->room + 1024;
        expected *more = realloc(problem->results, problem->room * sizeof *more);
        if (!more)
            abort();
        problem->results = more;
    }
    problem->results[problem->count++] = (expected){arg, index, value, bound};
}

static bool holds_codes(ktune_dtype type, uint32_t byte)
{
    return type == KTUNE_TERNARY ? !(byte & byte >> 1 & 0x55) : isfinite(dtype_decode(type, byte));
}

/* A short run of random elements is repeated, since an emulator takes long to draw each. */
static void *fill(candidate *candidate, const arg_spec *arg, ktune_dtype type, size_t bytes)
{
    char *data = malloc(bytes + !bytes);
    size_t size = dtypes[type].size, drawn = min_u64(bytes / size, 4099);
    bool is_float = dtype_is_float(type);
    double low = candidate_number(candidate, arg->fill.value,
                                  is_float           ? -1
                                  : type == KTUNE_I8 ? -128
                                                     : 0);
    double end = candidate_number(candidate, arg->fill.end,
                                  arg->fill.value ? low
                                  : is_float      ? 1
                                                  : low + 256);
    for (size_t i = 0; i < drawn; i++) {
        double value;
        do
            value = low + (end - low) * pick(1 << 24) / (1 << 24);
        while (arg->codes && !holds_codes(arg->codes, (uint32_t)value));
        dtype_store(type, data, i, is_float ? value : floor(value));
    }
    for (size_t done = drawn * size; done < bytes; done *= 2)
        memcpy(data + done, data, min_u64(done, bytes - done));
    return data;
}

static void pose(problem *problem, candidate *candidate)
{
    const kernel *kernel = candidate->kernel;
    problem->job = (reference_job){kernel->dtype, problem->args, GRAIN, read_input, keep_result};
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = candidate->variant->args[i];
        candidate_arg(candidate, arg, &problem->args[i]);
        problem->types[i] = candidate_type(candidate, arg);
        if (arg_is_buffer(arg))
            problem->args[i].buffer.handle =
                fill(candidate, arg, problem->types[i], problem->args[i].bytes);
    }
    size_t parts = kernel->host_reference->count_parts(&problem->job);
    for (size_t i = 0; i < min_u64(parts, SAMPLED_PARTS); i++)
        kernel->host_reference->compute_part(&problem->job, parts <= SAMPLED_PARTS ? i
                                                            : i == 0               ? parts - 1
                                                                                   : pick(parts));
}

static bool compare(const problem *problem, const launch_arg *args)
{
    for (size_t i = 0; i < problem->count; i++) {
        const expected *one = &problem->results[i];
        double got = dtype_load(problem->types[one->arg], args[one->arg].buffer.handle, one->index);
        if (got != one->value && !(fabs(got - one->value) <= one->bound) &&
            !(isnan(got) && isnan(one->value))) {
            printf("element %zu of argument %zu is %g, not %g\n", one->index, one->arg, got,
                   one->value);
            return false;
        }
    }
    return true;
}

/* A workspace starts as NaNs. */
static bool run(const problem *problem, candidate *candidate, host_call call)
{
    const variant *variant = candidate->variant;
    launch_arg args[MAX_ARGS];
    for (size_t i = 0; i < variant->arg_count; i++) {
        candidate_arg(candidate, variant->args[i], &args[i]);
        if (!arg_is_buffer(variant->args[i]))
            continue;
        args[i].buffer.handle = malloc(args[i].bytes + !args[i].bytes);
        if (variant->args[i]->is_workspace)
            memset(args[i].buffer.handle, 0xFF, args[i].bytes);
        else
            memcpy(args[i].buffer.handle, problem->args[i].buffer.handle, args[i].bytes);
    }
    call.args = args;
    call.threads = candidate->target->limits[LIMIT_COMPUTE_UNITS];
    variant->launches[0].function(&call);
    bool right = compare(problem, args);
    for (size_t i = 0; i < variant->arg_count; i++)
        if (arg_is_buffer(variant->args[i]))
            free(args[i].buffer.handle);
    return right;
}

static void describe(const candidate *candidate, const shape *shape)
{
    printf("in %s/%s in %s on %d cores, at", candidate->kernel->name, candidate->variant->name,
           dtypes[candidate->kernel->dtype].name,
           (int)candidate->target->limits[LIMIT_COMPUTE_UNITS]);
    for (size_t i = 0; i < candidate->kernel->size_count; i++)
        printf(" %s=%d", candidate->kernel->sizes[i].name, (int)shape->sizes[i]);
    printf("\n");
}

typedef struct survey {
    target machine;
    host_call call;
    uint32_t required;
    double most_flops;
    size_t runs[MAX_VARIANTS];
} survey;

static bool is_wanted(const survey *survey, const variant *variant)
{
    return variant->launches[0].function && !(variant->features & ~survey->machine.features) &&
           (variant->features & survey->required) == survey->required;
}

static bool enter(candidate *candidate, survey *survey, const kernel *kernel,
                  const variant *variant, const shape *shape)
{
    config config;
    for (size_t i = 0; i < variant->param_count; i++)
        config.choices[i] = (uint16_t)pick(variant->params[i].value_count);
    survey->machine.limits[LIMIT_COMPUTE_UNITS] = (uint64_t[]){1, 2, 3, 16}[pick(4)];
    candidate_init(candidate, kernel, variant, &survey->machine, shape);
    if (candidate_number(candidate, kernel->flops, 0) > survey->most_flops)
        return false;
    candidate_choose(candidate, &config);
    if (candidate_check_rules(candidate) == KTUNE_OK)
        return true;
    candidate_init(candidate, kernel, variant, &survey->machine, shape);
    return candidate_check_rules(candidate) == KTUNE_OK;
}

static bool check_shape(survey *survey, const kernel *kernel, const shape *shape)
{
    problem problem = {0};
    bool right = true;
    for (size_t i = 0; i < kernel->variant_count && right; i++) {
        candidate candidate;
        if (!is_wanted(survey, &kernel->variants[i]) ||
            !enter(&candidate, survey, kernel, &kernel->variants[i], shape))
            continue;
        if (!problem.job.args)
            pose(&problem, &candidate);
        right = run(&problem, &candidate, survey->call);
        survey->runs[i]++;
        if (!right)
            describe(&candidate, shape);
    }
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (arg_is_buffer(kernel->variants->args[i]))
            free(problem.args[i].buffer.handle);
    free(problem.results);
    return right;
}

/* Strides stay as they are, and so leave gaps. */
static shape shrink(const kernel *kernel, shape given)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        shape smaller = given;
        if (kernel->sizes[i].is_flag || size_follows_others(&kernel->sizes[i]) ||
            given.sizes[i] < 2 || pick(2))
            continue;
        smaller.sizes[i] = 1 + pick((size_t)given.sizes[i]);
        if (shape_complete(kernel, &smaller) == KTUNE_OK)
            given = smaller;
    }
    return given;
}

static bool check_kernel(survey *survey, const kernel *kernel, size_t rounds)
{
    memset(survey->runs, 0, sizeof survey->runs);
    for (size_t i = 0; i < rounds * kernel->check_shape_count; i++) {
        shape shape = kernel->check_shapes[i % kernel->check_shape_count];
        shape_complete(kernel, &shape);
        shape = i < kernel->check_shape_count ? shape : shrink(kernel, shape);
        if (!check_shape(survey, kernel, &shape))
            return false;
    }
    bool all_ran = true;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (is_wanted(survey, &kernel->variants[i])) {
            printf("%s/%s in %s: %zu right\n", kernel->name, kernel->variants[i].name,
                   dtypes[kernel->dtype].name, survey->runs[i]);
            all_ran &= survey->runs[i] > 0;
        }
    }
    return all_ran;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    survey survey = {hosted_machine(),
                     {.parallel_for = pool_run, .pool = pool_create(THREADS)},
                     .most_flops = strtod(words[2], NULL)};
    for (feature feature = 0; feature < FEATURE_COUNT && count > 3; feature++)
        survey.required |= strcmp(feature_names[feature], words[3]) == 0 ? FEATURE_BIT(feature) : 0;
    bool right = true;
    for (const kernel *const *kernel = built_in_kernels; *kernel && right; kernel++)
        /* The scales of bitnet's kernels are floats in buffers of bytes. */
        if ((*kernel)->host_reference && strncmp((*kernel)->name, "bit", 3) != 0)
            right = check_kernel(&survey, *kernel, strtoul(words[1], NULL, 10));
    pool_destroy(survey.call.pool);
    return !right;
}
