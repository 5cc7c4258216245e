#include "kernels/engine/candidate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"

void candidate_init(candidate *candidate, const kernel *kernel, const variant *variant,
                    const target *target, const shape *shape)
{
    candidate->kernel = kernel;
    candidate->variant = variant;
    candidate->target = target;
    candidate->foresight = NULL;
    for (size_t i = 0; i < kernel->size_count; i++)
        candidate->slots[SLOT_SIZES + i] = integer_value(shape->sizes[i]);
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        candidate->slots[SLOT_LIMITS + i] = integer_value((int64_t)target->limits[i]);
    for (size_t i = 0; i < MAX_ARGS + MAX_LOCALS; i++)
        candidate->slots[SLOT_ALIGNMENTS + i] = integer_value(FULL_ALIGNMENT);
    config config = variant_default(variant);
    candidate_choose(candidate, &config);
}

void candidate_choose(candidate *candidate, const config *config)
{
    for (size_t i = 0; i < candidate->variant->param_count; i++)
        candidate->slots[SLOT_PARAMS + i] =
            candidate->variant->params[i].values[config->choices[i]];
}

void candidate_align(candidate *candidate, const uint8_t *alignments)
{
    /* A user's function lacks the kernel's local memory. */
    size_t count = min_u64(candidate->kernel->arg_count, candidate->variant->arg_count);
    for (size_t i = 0; alignments && i < count; i++)
        if (arg_is_buffer(candidate->variant->args[i]))
            candidate->slots[SLOT_ALIGNMENTS + i] = integer_value(*alignments++);
}

ktune_status variant_check_target(const variant *variant, const target *target)
{
    const vendor *vendor = variant_vendor(variant);
    if (vendor && strcmp(vendor->backend, target->backend) != 0)
        return fail(KTUNE_UNSUPPORTED, "%s needs the %s backend", vendor->name, vendor->backend);
    const backend *backend = backend_named(target->backend); /* a database may name any */
    for (size_t i = 0; backend && !vendor && i < variant->launch_count; i++)
        if (!backend_compiles(backend, variant->launches[i].language))
            return fail(KTUNE_UNSUPPORTED, "%s does not compile %s", target->backend,
                        variant->launches[i].file);
    return target_check_features(target, variant->features);
}

static bool is_quickly_legal(candidate *candidate, double *out_values)
{
    int fault = 0;
    return candidate->variant->quick_check && CAN_BE_QUICK &&
           candidate->variant->quick_check(candidate->slots, &fault, out_values) && !fault;
}

void candidate_foresee(candidate *candidate, foresight *foresight)
{
    if (!is_quickly_legal(candidate, foresight->values))
        return;
    foresight->count = variant_call_exprs(candidate->variant, foresight->exprs);
    foresight->next = 0;
    candidate->foresight = foresight;
}

static bool recall(foresight *foresight, const expr *expr, value *out_value)
{
    for (size_t tried = 0; foresight && tried < foresight->count; tried++) {
        size_t index = foresight->next;
        foresight->next = index + 1 < foresight->count ? index + 1 : 0;
        double number = foresight->values[index];
        if (foresight->exprs[index] != expr)
            continue;
        if (!(fabs(number) < 0x1p53))
            return false;
        *out_value =
            (double)(int64_t)number == number ? integer_value((int64_t)number) : real_value(number);
        return true;
    }
    return false;
}

static bool is_at_hand(candidate *candidate, const expr *expr, value *out_value)
{
    if (expr->op > EXPR_SLOT)
        return recall(candidate->foresight, expr, out_value);
    *out_value = expr->op == EXPR_SLOT ? candidate->slots[expr->slot] : expr->constant;
    return true;
}

ktune_status candidate_value(candidate *candidate, const expr *expr, value *out_value)
{
    return is_at_hand(candidate, expr, out_value)
               ? KTUNE_OK
               : expr_evaluate(expr, candidate->slots, out_value);
}

ktune_status candidate_count(candidate *candidate, const expr *expr, uint64_t fallback,
                             uint64_t *out_count)
{
    value known;
    if (!expr || !is_at_hand(candidate, expr, &known) || known.kind != VALUE_INTEGER ||
        known.integer < 0)
        return expr_count(expr, candidate->slots, fallback, out_count);
    *out_count = (uint64_t)known.integer;
    return KTUNE_OK;
}

static ktune_status evaluate_axes(candidate *candidate, const expr *const axes[3], limit first,
                                  uint32_t out[3])
{
    for (int axis = 0; axis < 3; axis++) {
        uint64_t count;
        TRY(candidate_count(candidate, axes[axis], 1, &count));
        if (count == 0 && first == LIMIT_WORKGROUP_X)
            return fail(KTUNE_OVER_LIMIT, "its workgroup has no threads");
        /* The host runs a kernel as one call, and has no such limits. */
        if (candidate->target->limits[first])
            TRY(target_check(candidate->target, first + axis, count));
        out[axis] = (uint32_t)count;
    }
    return KTUNE_OK;
}

ktune_status candidate_grid(candidate *candidate, const launch_spec *launch, launch_grid *out_grid)
{
    uint64_t dynamic;
    TRY(candidate_count(candidate, launch->dynamic_shared, 0, &dynamic));
    out_grid->dynamic_shared = (uint32_t)dynamic;
    TRY(evaluate_axes(candidate, launch->workgroup, LIMIT_WORKGROUP_X, out_grid->workgroup));
    return evaluate_axes(candidate, launch->groups, LIMIT_GROUPS_X, out_grid->groups);
}

static ktune_status count_bytes(candidate *candidate, const expr *size, uint64_t element_bytes,
                                uint64_t *out_bytes)
{
    TRY(candidate_count(candidate, size, 0, out_bytes));
    if (*out_bytes > (UINT64_C(1) << 52))
        return fail(KTUNE_OVER_LIMIT, "'%s' gives %" PRIu64 ", more than any device holds",
                    size->text, *out_bytes);
    *out_bytes *= element_bytes;
    return KTUNE_OK;
}

ktune_dtype candidate_type(candidate *candidate, const arg_spec *arg)
{
    value name;
    if (!arg->type || expr_evaluate(arg->type, candidate->slots, &name) != KTUNE_OK)
        return arg->declared.type;
    return dtype_named(name.text);
}

ktune_status candidate_arg(candidate *candidate, const arg_spec *arg, launch_arg *out_arg)
{
    ktune_dtype type = candidate_type(candidate, arg);
    memset(out_arg, 0, sizeof *out_arg);
    if (arg->declared.kind != ARG_SCALAR)
        return count_bytes(candidate, arg->size, dtypes[type].size, &out_arg->bytes);
    for (size_t lane = 0; lane < arg->declared.lanes; lane++) {
        value result;
        TRY(candidate_value(candidate, arg->values[lane], &result));
        if (result.kind == VALUE_TEXT || !dtype_holds(type, value_number(result))) {
            char text[MAX_VALUE_TEXT];
            value_format(result, text);
            return fail(result.kind == VALUE_INTEGER ? KTUNE_OVER_LIMIT : KTUNE_INVALID,
                        "%s: '%s' is %s, which %s cannot hold", arg->values[lane]->where,
                        arg->declared.name, text, dtypes[type].name);
        }
        if (result.kind == VALUE_INTEGER)
            dtype_store_integer(type, out_arg->scalar, lane, result.integer);
        else
            dtype_store(type, out_arg->scalar, lane, result.real);
    }
    return KTUNE_OK;
}

static ktune_status measure(candidate *candidate, const demand *demand, uint64_t *out_need)
{
    *out_need = demand->kind == DEMAND_PRODUCT;
    for (const term *term = demand->terms; term < demand->terms + demand->term_count; term++) {
        uint64_t amount;
        TRY(count_bytes(candidate, term->count, term->size, &amount));
        if (demand->kind == DEMAND_PRODUCT)
            *out_need *= amount;
        else
            *out_need = round_up(*out_need, term->is_aligned ? term->size : 1) + amount;
    }
    return KTUNE_OK;
}

ktune_status candidate_shared_memory(candidate *candidate, const launch_spec *launch,
                                     uint64_t *out_bytes)
{
    demand demand;
    demand_shared_memory(candidate->variant, launch, &demand);
    return measure(candidate, &demand, out_bytes);
}

static ktune_status check_arg(candidate *candidate, const demand *demand)
{
    const arg_spec *arg = demand->arg;
    launch_arg sized;
    TRY(candidate_arg(candidate, arg, &sized));
    if (target_check(candidate->target, demand->limit, sized.bytes) != KTUNE_OK)
        return fail(KTUNE_OVER_LIMIT, "'%s' %s", arg->declared.name, ktune_last_error());
    uint64_t count = sized.bytes / dtypes[candidate_type(candidate, arg)].size;
    if (demand->most_count && count > demand->most_count)
        return fail(KTUNE_OVER_LIMIT,
                    "'%s' has %" PRIu64 " elements; a portable kernel indexes %" PRIu64,
                    arg->declared.name, count, demand->most_count);
    return KTUNE_OK;
}

static ktune_status check_demand(void *state, const demand *demand)
{
    candidate *candidate = state;
    uint64_t need;
    if (demand->arg)
        return check_arg(candidate, demand);
    TRY(measure(candidate, demand, &need));
    if (demand->kind == DEMAND_PRODUCT && need == 0)
        return fail(KTUNE_OVER_LIMIT, "its workgroup has no threads");
    bool is_known =
        candidate->target->limits[demand->limit] || demand->limit == LIMIT_SHARED_MEMORY;
    return is_known ? target_check(candidate->target, demand->limit, need) : KTUNE_OK;
}

ktune_status candidate_check_rule(candidate *candidate, size_t rule)
{
    const variant *variant = candidate->variant;
    if (rule < variant->constraint_count) {
        double holds;
        TRY(expr_number(variant->constraints[rule], candidate->slots, &holds));
        return holds != 0 ? KTUNE_OK : KTUNE_UNSUPPORTED;
    }
    return visit_demands(variant, rule - variant->constraint_count, check_demand, candidate);
}

double candidate_number(candidate *candidate, const expr *expr, double fallback)
{
    double number;
    return expr && expr_number(expr, candidate->slots, &number) == KTUNE_OK ? number : fallback;
}

bool candidate_tiling(candidate *candidate, kt_tiling *out_tiling)
{
    const variant *variant = candidate->variant;
    int fault = !variant->quick_tiling || !CAN_BE_QUICK;
    bool obeys = !fault && variant->quick_tiling(candidate->slots, &fault, out_tiling);
    if (!fault)
        return obeys;
    for (size_t rule = 0; rule < variant->constraint_count; rule++)
        if (candidate_check_rule(candidate, rule) != KTUNE_OK)
            return false;
    *out_tiling = (kt_tiling){1, 1, 0, candidate_number(candidate, variant->slices, 1)};
    for (size_t i = 0; i < MAX_TILE_AXES && variant->tiles[i]; i++) {
        double count = candidate_number(candidate, variant->tiles[i], 1);
        out_tiling->tiles *= ceil(count);
        out_tiling->filled *= count;
    }
    out_tiling->sliced = candidate_number(candidate, variant->sliced_tiles, out_tiling->tiles);
    return true;
}

ktune_status candidate_check(candidate *candidate)
{
    TRY(variant_check_target(candidate->variant, candidate->target));
    return candidate_check_rules(candidate);
}

ktune_status candidate_check_rules(candidate *candidate)
{
    double unused[MAX_CALL_EXPRS];
    if (is_quickly_legal(candidate, unused))
        return KTUNE_OK;
    for (size_t rule = 0; rule < rule_count(candidate->variant); rule++) {
        ktune_status status = candidate_check_rule(candidate, rule);
        const char *words =
            status == KTUNE_UNSUPPORTED && rule < candidate->variant->constraint_count
                ? candidate->variant->constraints[rule]->words
                : NULL;
        if (words)
            set_error("it needs %s", words);
        else if (status == KTUNE_UNSUPPORTED)
            set_error("it breaks the constraint %s", rule_name(candidate->variant, rule));
        TRY(status);
    }
    return KTUNE_OK;
}

ktune_status candidate_enter(candidate *candidate, const kernel *kernel, const target *target,
                             const shape *shape, const entrant *entrant, const uint8_t *alignments)
{
    candidate_init(candidate, kernel, &kernel->variants[entrant->variant], target, shape);
    candidate_choose(candidate, &entrant->config);
    candidate_align(candidate, alignments);
    return candidate_check(candidate);
}

const char *rule_name(const variant *variant, size_t rule)
{
    static const char *const names[DEVICE_RULES] = {
        "the workgroup limits", "the shared memory limit", "the limits on groups",
        "the limits on buffers and scalars"};
    return rule < variant->constraint_count ? variant->constraints[rule]->text
                                            : names[rule - variant->constraint_count];
}

static ktune_status note_params(void *params, const demand *demand)
{
    for (size_t i = 0; i < demand->term_count; i++)
        *(uint64_t *)params |= demand->terms[i].count->params;
    for (size_t lane = 0; demand->kind == DEMAND_SCALAR && lane < demand->arg->declared.lanes;
         lane++)
        *(uint64_t *)params |= demand->arg->values[lane]->params;
    return KTUNE_OK;
}

uint64_t rule_params(const variant *variant, size_t rule)
{
    if (rule < variant->constraint_count)
        return variant->constraints[rule]->params;
    uint64_t params = 0;
    visit_demands(variant, rule - variant->constraint_count, note_params, &params);
    return params;
}
