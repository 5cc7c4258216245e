#include "tuner/measure/tolerance.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "tuner/measure/expect.h"
#include "tuner/measure/perturb.h"
#include "tuner/support/memory.h"

/* Nothing tells for sure how many terms a result sums, so the guess is never a small one. */
#define LEAST_DEPTH 65536
/* Data other than the usual is there to show gross faults. */
#define GROSS_SHARE 0x1p-10
/* A reference that takes longer is run again only while a result is close to its bound. */
#define SLOW_SECONDS 0.5

enum { FIRST_SHIFTS = 2, MOST_SHIFTS = 12, FLOAT_NUDGES = 4, INTEGER_NUDGES = 8 };

typedef struct output_tolerance {
    bool is_stated;
    double absolute, relative, total; /* as stated */
    double depth;                     /* how many terms a result may sum */
    double greatest;                  /* of the results */
    double unit;                      /* of which exact results are all multiples; or 0 */
    double *extra;                    /* what each element has gained by refining; or NULL */
} output_tolerance;

struct tolerance {
    output_tolerance outputs[MAX_ARGS];
    uint32_t rounds[CLEAR_SPARSE + 1]; /* of each perturbation so far */
    bool has_floor, has_asked_default;
};

/* One output, with its expected results on the host. */
typedef struct output {
    const fixture *fixture;
    const operand *operand;
    output_tolerance *own;
    const void *expected;
    double scale;
} output;

static output output_at(const fixture *fixture, size_t place, const host_copy *expected)
{
    const setting *setting = &fixture->setting;
    return (output){fixture, &fixture->operands[place], &fixture->tolerance->outputs[place],
                    expected ? expected->arrays[place].handle : NULL,
                    (setting->is_derived ? setting->scales : fixture->facts.scales)[place]};
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `place`
#define FOR_OUTPUT(place, fixture)                            \
    for (size_t place = 0; place < (fixture)->count; place++) \
        if (operand_is_output(&(fixture)->operands[place]))
// NOLINTEND(bugprone-macro-parentheses)

/* ---- Bounds ---- */

static double storing_unit(ktune_dtype type)
{
    return dtype_is_float(type) ? ldexp(1, -(int)dtypes[type].mantissa_bits) : 0;
}

static double summing_unit(ktune_dtype type)
{
    return type == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
}

/* The step between f16's subnormal numbers. A GPU may flush those of the other types. */
static double least_error(ktune_dtype type)
{
    return type == KTUNE_F16 ? 0x1p-24 : type == KTUNE_F64 ? DBL_MIN : FLT_MIN;
}

/* A few roundings to the output's type, and a sum whose roundings add up as their number's root. */
static double rounding_share(const output *output)
{
    ktune_dtype type = output->operand->type;
    return 4 * storing_unit(type) +
           4 * summing_unit(type) * sqrt(fmax(output->own->depth, LEAST_DEPTH));
}

/* Terms of one sign may all be rounded the same way, once the sum is far larger than they are. */
static double drift_share(ktune_dtype type, double depth)
{
    return fmin(depth * summing_unit(type) / 4, 1);
}

/* What is left where a formula subtracts numbers near 1, as 1 + tanh(x) does for a negative x. */
static double floor_of(const output *output)
{
    ktune_dtype type = output->operand->type;
    return (16 * summing_unit(type) + 2 * storing_unit(type)) * fmin(output->scale, 16);
}

/* An element's bound is `fixed` plus `share` of its size, but at most `cap` unless its type's
 * steps are larger; and then what it has gained. */
typedef struct formula {
    double fixed, share, cap;
} formula;

static formula formula_of(const output *output)
{
    const output_tolerance *own = output->own;
    const setting *setting = &output->fixture->setting;
    ktune_dtype type = output->operand->type;
    formula formula = {own->absolute, own->relative, INFINITY};
    if (!dtype_is_float(type) || (own->is_stated && !setting->is_derived))
        return formula;

    formula.fixed +=
        least_error(type) + (output->fixture->tolerance->has_floor ? floor_of(output) : 0);
    formula.share += setting->data.kind == DATA_SPARSE ? 0 : drift_share(type, own->depth);
    if (setting->data.kind == DATA_USUAL && !own->is_stated && !setting->is_gross) {
        formula.share += rounding_share(output);
        return formula;
    }
    /* A stated tolerance was chosen for the usual data, and tells how coarse the kernel is. */
    double stated_share = own->relative + (output->scale > 0 ? own->absolute / output->scale : 0);
    double gross = fmax(fmax(GROSS_SHARE, 2 * rounding_share(output)), 4 * stated_share);
    return (struct formula){formula.fixed + gross * own->greatest, formula.share + gross,
                            own->unit > 0 && !own->is_stated ? own->unit / 4 : INFINITY};
}

/* Negative where only the expected bits will do, and infinite where anything will. */
static double bound_at(const output *output, const formula *formula, size_t index)
{
    const setting *setting = &output->fixture->setting;
    ktune_dtype type = output->operand->type;
    double size = fabs(dtype_load(type, output->expected, index));
    if (!is_compared(output->fixture->kernel, output->operand->spec))
        return INFINITY;
    if (element_is_untouched(output->operand, output->expected, index))
        return setting->data.kind == DATA_USUAL ? -1 : INFINITY;
    if (!isfinite(size))
        return setting->is_derived ? INFINITY : 0;
    double bound = formula->fixed + formula->share * size;
    if (bound > formula->cap)
        bound = fmin(bound, fmax(formula->cap, 2 * storing_unit(type) * size));
    return bound + (output->own->extra ? output->own->extra[index] : 0);
}

/* An f64's bound may be beyond the range of an f32, and is then stored as a share of the result. */
static float as_stored(const output *output, size_t index, double bound)
{
    if (bound <= 0 || isinf(bound) || (bound > 1e-30 && bound < 1e30))
        return (float)bound;
    double size = fabs(dtype_load(output->operand->type, output->expected, index));
    return output->operand->type == KTUNE_F64 && (bound < size / 2 || size > 1e37)
               ? -(float)fmin(bound / size, 0.5)
               : (float)fmin(fmax(bound, FLT_MIN), 3e38);
}

static ktune_status store_bounds(fixture *fixture, const host_copy *expected)
{
    FOR_OUTPUT(place, fixture) {
        output output = output_at(fixture, place, expected);
        formula formula = formula_of(&output);
        float *bounds = must(malloc(output.operand->count * sizeof(float) + 1));
        for (size_t i = 0; i < output.operand->count; i++)
            bounds[i] = as_stored(&output, i, bound_at(&output, &formula, i));
        ktune_status status = fixture_set_bounds(fixture, &fixture->operands[place], bounds);
        free(bounds);
        TRY(status);
    }
    return KTUNE_OK;
}

/* ---- The first bounds ---- */

static ktune_status read_stated(fixture *fixture, const output *output)
{
    const tolerance_spec *spec = &output->operand->spec->tolerance;
    output_tolerance *own = output->own;
    spec = tolerance_is_given(spec) ? spec : &fixture->kernel->tolerance;
    own->is_stated = tolerance_is_given(spec);
    own->total = INFINITY;
    if (spec->total)
        TRY(expr_number(spec->total, fixture->sizes.slots, &own->total));
    if (spec->absolute)
        TRY(expr_number(spec->absolute, fixture->sizes.slots, &own->absolute));
    if (spec->relative)
        TRY(expr_number(spec->relative, fixture->sizes.slots, &own->relative));
    if (spec->total && !spec->absolute && !spec->relative)
        own->absolute = own->total;
    return KTUNE_OK;
}

/* Where the reference rounded nothing and its results have few bits, a sum in any order is exact
 * too, and one missing term is a whole unit. */
static void measure_results(const output *output)
{
    const fixture *fixture = output->fixture;
    output_tolerance *own = output->own;
    double unit = fixture->setting.data.kind == DATA_HALVES && fixture->facts.is_exact ? 0.25 : 0;
    for (size_t i = 0; i < output->operand->count; i++) {
        double size = fabs(dtype_load(output->operand->type, output->expected, i));
        if (!isfinite(size))
            continue;
        own->greatest = size > own->greatest ? size : own->greatest;
        while (unit > 0 && size / unit != floor(size / unit))
            unit = unit > 0x1p-6 ? unit / 2 : 0;
    }
    own->unit = own->greatest <= unit * 0x1p22 ? unit : 0;
}

static bool is_stated_in_manifest(const output *output)
{
    return fill_is_given(&output->operand->spec->expected);
}

static double *extra_of(const output *output)
{
    if (!output->own->extra)
        output->own->extra = must(calloc(output->operand->count + 1, sizeof(double)));
    return output->own->extra;
}

/* For results whose terms can't be measured, since no input can be changed. */
static void assume_usual_terms(const output *output)
{
    double *extra = extra_of(output), allowed = rounding_share(output) * output->scale / 2;
    for (size_t i = 0; dtype_is_float(output->operand->type) && i < output->operand->count; i++)
        extra[i] = output->own->is_stated ? 0 : fmax(extra[i], allowed);
}

ktune_status tolerance_create(fixture *fixture, const host_copy *expected)
{
    double work = candidate_number(&fixture->sizes, fixture->kernel->flops, 0);
    for (size_t i = 0; i < fixture->count; i++)
        work = fmax(work, (double)fixture->operands[i].count);
    fixture->tolerance = must(calloc(1, sizeof(tolerance)));
    /* With no reference function, the expected results have a kernel's rounding themselves. */
    fixture->tolerance->has_floor =
        fixture->setting.is_derived || !has_reference_function(fixture->kernel);

    FOR_OUTPUT(place, fixture) {
        output output = output_at(fixture, place, expected);
        TRY(read_stated(fixture, &output));
        output.own->depth = work / (double)max_u64(output.operand->count, 1);
        measure_results(&output);
        if (is_stated_in_manifest(&output))
            assume_usual_terms(&output);
    }
    return store_bounds(fixture, expected);
}

void tolerance_free(tolerance *tolerance)
{
    for (size_t i = 0; tolerance && i < MAX_ARGS; i++)
        free(tolerance->outputs[i].extra);
    free(tolerance);
}

/* ---- Refining ---- */

/* What an element gains, whose result became `changed`. */
static double gain_from(const output *output, perturbation kind, double share, double result,
                        double changed)
{
    ktune_dtype type = output->operand->type;
    double moved = fabs(changed - result);
    if (kind == NUDGE_FLOATS) /* a step of the output's own is no news */
        return 16 * (moved - 2 * storing_unit(type) * fabs(result));
    if (!dtype_is_float(type))
        return 0;
    if (kind == CLEAR_SPARSE)
        return drift_share(type, (double)output->fixture->facts.longest_input) * fabs(changed);
    /* An integer may be an index, and then its neighbour tells nothing of the terms. */
    double terms = moved / SHIFT_SHARE;
    return share * (kind == SHIFT_INTEGERS ? fmin(terms, output->scale / 2) : terms);
}

static void learn(const output *output, perturbation kind, const void *changed)
{
    ktune_dtype type = output->operand->type;
    double *extra = extra_of(output), share = rounding_share(output), moved = 0;
    for (size_t i = 0; i < output->operand->count; i++) {
        double result = dtype_load(type, output->expected, i), other = dtype_load(type, changed, i);
        if (!isfinite(result) || !isfinite(other) ||
            element_is_untouched(output->operand, changed, i))
            continue;
        moved += other != result;
        double gain = kind == CHANGE_ENDS ? 0 : gain_from(output, kind, share, result, other);
        extra[i] = gain > extra[i] ? gain : extra[i];
    }
    /* In a scan or a softmax, as many terms reach one result as results are reached by one term. */
    if (kind != CHANGE_ENDS || moved <= output->own->depth)
        return;
    output->own->depth = moved;
    double growth = rounding_share(output) / share;
    for (size_t i = 0; i < output->operand->count; i++)
        extra[i] *= growth;
}

static bool is_refined(const output *output)
{
    return !is_stated_in_manifest(output) &&
           (!output->own->is_stated || output->fixture->setting.is_derived);
}

static ktune_status try_perturbation(fixture *fixture, perturbation kind, const host_copy *expected,
                                     host_copy *copy)
{
    uint32_t *rounds = fixture->tolerance->rounds;
    TRY(host_copy_make(fixture, COPY_INITIAL, copy));
    bool has_changed = perturb(fixture, kind, rounds[kind]++, copy);
    if (has_changed)
        TRY(host_copy_run_reference(fixture, STEP_REFINE, copy, &(bool){false}));
    else
        rounds[kind] = UINT32_MAX;
    bool is_fixed = rounds[SHIFT_FLOATS] == UINT32_MAX && rounds[SHIFT_INTEGERS] == UINT32_MAX;

    FOR_OUTPUT(place, fixture) {
        output output = output_at(fixture, place, expected);
        if (is_refined(&output) && has_changed)
            learn(&output, kind, copy->arrays[place].handle);
        else if (is_refined(&output) && is_fixed)
            assume_usual_terms(&output);
    }
    return KTUNE_OK;
}

/* The floor would hide faults among very small results. So a kernel gets it only if its default
 * config shows that the formula needs it. */
static ktune_status ask_default(fixture *fixture, const host_copy *expected, host_copy *copy)
{
    bool needs_floor = false, is_within_floor = true;
    fixture->tolerance->has_asked_default = true;
    TRY(host_copy_make(fixture, COPY_INITIAL, copy));
    ktune_status status = host_copy_run_default(fixture, STEP_REFINE, copy);
    if (status != KTUNE_OK)
        return status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR ? status : KTUNE_OK;

    FOR_OUTPUT(place, fixture) {
        output output = output_at(fixture, place, expected);
        formula formula = formula_of(&output);
        ktune_dtype type = output.operand->type;
        double floor = floor_of(&output);
        for (size_t i = 0; dtype_is_float(type) && i < output.operand->count; i++) {
            double excess = fabs(dtype_load(type, copy->arrays[place].handle, i) -
                                 dtype_load(type, output.expected, i)) -
                            bound_at(&output, &formula, i);
            needs_floor |= excess > 0;
            is_within_floor &= !(excess > floor);
        }
    }
    fixture->tolerance->has_floor = needs_floor && is_within_floor;
    return KTUNE_OK;
}

static bool pick(const tolerance *tolerance, perturbation kind, uint32_t most,
                 perturbation *out_kind)
{
    *out_kind = kind;
    return tolerance->rounds[kind] < most;
}

/* The likeliest first. A result that is far off gets few more runs, since it is surely wrong. */
static bool choose_perturbation(const output *output, const fault *fault, perturbation *out_kind)
{
    const fixture *fixture = output->fixture;
    const tolerance *tolerance = fixture->tolerance;
    data_kind data = fixture->setting.data.kind;
    if (!dtype_is_float(output->operand->type))
        return pick(tolerance, NUDGE_FLOATS, INTEGER_NUDGES, out_kind);

    bool is_close = fabs(fault->got - fault->expected) <= 1024 * fault->bound + floor_of(output);
    bool is_worth_more = is_close || fixture->facts.reference_seconds < SLOW_SECONDS;
    uint32_t first = data == DATA_USUAL ? FIRST_SHIFTS : 0;
    uint32_t most = data == DATA_USUAL ? (is_close ? MOST_SHIFTS : 2 * FIRST_SHIFTS) : 0;
    if (pick(tolerance, SHIFT_FLOATS, first, out_kind) ||
        pick(tolerance, SHIFT_INTEGERS, first, out_kind))
        return true;
    return is_worth_more &&
           (pick(tolerance, SHIFT_FLOATS, most, out_kind) ||
            pick(tolerance, SHIFT_INTEGERS, most, out_kind) ||
            pick(tolerance, data == DATA_SPARSE ? CLEAR_SPARSE : CHANGE_ENDS, 1, out_kind) ||
            pick(tolerance, NUDGE_FLOATS, FLOAT_NUDGES, out_kind));
}

ktune_status tolerance_refine(fixture *fixture, const fault *fault, bool *out_refined)
{
    const tolerance *tolerance = fixture->tolerance;
    output output = output_at(fixture, (size_t)(fault->operand - fixture->operands), NULL);
    double error = fabs(fault->got - fault->expected);
    perturbation kind;
    *out_refined = false;
    if (!isfinite(error) || fault->bound < 0 || !is_refined(&output))
        return KTUNE_OK;
    bool perturbs = choose_perturbation(&output, fault, &kind);
    *out_refined = perturbs || (!tolerance->has_floor && !tolerance->has_asked_default &&
                                error <= fault->bound + floor_of(&output));
    if (!*out_refined)
        return KTUNE_OK;

    host_copy expected, copy = {0};
    ktune_status status = host_copy_make(fixture, COPY_EXPECTED, &expected);
    if (status == KTUNE_OK)
        status = perturbs ? try_perturbation(fixture, kind, &expected, &copy)
                          : ask_default(fixture, &expected, &copy);
    if (status == KTUNE_OK)
        status = store_bounds(fixture, &expected);
    host_copy_free(fixture, &expected);
    host_copy_free(fixture, &copy);
    return status;
}

/* ---- Totals ---- */

static double total_error(const output *output, const void *results)
{
    double total = 0;
    for (size_t i = 0; i < output->operand->count; i++) {
        double error = fabs(dtype_load(output->operand->type, results, i) -
                            dtype_load(output->operand->type, output->expected, i));
        total += isfinite(error) ? error : 0;
    }
    return total;
}

ktune_status tolerance_check_totals(fixture *fixture, fault *out_fault)
{
    bool has_total = false;
    FOR_OUTPUT(place, fixture)
        has_total |= isfinite(fixture->tolerance->outputs[place].total);
    if (!has_total || fixture->setting.is_derived)
        return KTUNE_OK;

    host_copy expected, results = {0};
    ktune_status status = host_copy_make(fixture, COPY_EXPECTED, &expected);
    if (status == KTUNE_OK)
        status = host_copy_make(fixture, COPY_RESULTS, &results);
    FOR_OUTPUT(place, fixture) {
        output output = output_at(fixture, place, &expected);
        double total = status == KTUNE_OK ? total_error(&output, results.arrays[place].handle) : 0;
        if (total > output.own->total && is_compared(fixture->kernel, output.operand->spec))
            *out_fault = (fault){FAULT_TOTAL, output.operand, 0, total, 0, output.own->total};
    }
    host_copy_free(fixture, &expected);
    host_copy_free(fixture, &results);
    return status;
}
