#include "tuner/generate/legality.h"

#include <math.h>

#include "backends/dtype.h"
#include "kernels/engine/limits.h"
#include "tuner/support/memory.h"

/* A function's statements, between which the emitter puts the steps that each one needs. */
typedef struct body {
    emitter *emitter, steps;
    text text;
} body;

static void begin(body *body, emitter *emitter)
{
    *body = (struct body){.emitter = emitter};
    body->steps.stream = keep_begin(&body->text);
    emitter->steps = emitter->params ? NULL : &body->steps;
}

static const char *end(body *body, const char *more_parameters)
{
    fputs("    return 1;\n", body->steps.stream);
    body->emitter->steps = NULL;
    emitter_free(&body->steps);
    return emit_body(body->emitter, "int", more_parameters, keep_end(&body->text));
}

static void require(body *body, const char *condition)
{
    fprintf(body->steps.stream, "    if (!(%s))\n        return 0;\n", condition);
}

static bool reads_problem(const expr *expr)
{
    return expr && ((expr->op == EXPR_SLOT && !expr->params) || reads_problem(expr->a) ||
                    reads_problem(expr->b) || reads_problem(expr->c));
}

/* A tuned config has passed those that read only parameters, so a ranking may skip them. */
static void require_constraints(body *body, const variant *variant, bool all)
{
    for (size_t i = 0; i < variant->constraint_count; i++)
        if (all || reads_problem(variant->constraints[i]))
            require(body,
                    keep_format("%s != 0", emit_number(body->emitter, variant->constraints[i])));
}

const char *emit_tiling(emitter *emitter, const variant *variant)
{
    body body;
    const char *tiles = "1", *filled = "1";
    begin(&body, emitter);
    require_constraints(&body, variant, false);
    for (size_t i = 0; i < MAX_TILE_AXES && variant->tiles[i]; i++) {
        const char *count = emit_number(emitter, variant->tiles[i]);
        tiles = keep_format("%s * kt_ceil(%s, fault)", tiles, count);
        filled = keep_format("%s * %s", filled, count);
    }
    const char *slices = variant->slices ? emit_number(emitter, variant->slices) : "1";
    const char *sliced =
        variant->sliced_tiles ? emit_number(emitter, variant->sliced_tiles) : "tiling->tiles";
    fprintf(body.steps.stream,
            "    tiling->tiles = %s;\n    tiling->filled = %s;\n    tiling->slices = %s;\n    "
            "tiling->sliced = %s;\n",
            tiles, filled, slices, sliced);
    return end(&body, ", kt_tiling *tiling");
}

const char *emit_count(emitter *emitter, const expr *count, const char *fallback)
{
    return count ? keep_format("kt_whole(%s, 0, 1e15, fault)", emit_number(emitter, count))
                 : fallback;
}

const char *emit_bytes(emitter *emitter, const arg_spec *arg)
{
    return keep_format("(%u * %s)", dtypes[arg->declared.type].size,
                       emit_count(emitter, arg->size, "0"));
}

static const char *emit_need(emitter *emitter, const demand *demand)
{
    const char *need = demand->kind == DEMAND_PRODUCT ? "1" : "0";
    for (const term *term = demand->terms; term < demand->terms + demand->term_count; term++) {
        const char *count = emit_count(emitter, term->count, NULL);
        need = demand->kind == DEMAND_PRODUCT ? keep_format("%s * %s", need, count)
               : term->is_aligned ? keep_format("%u * (kt_ceil((%s) / %u.0, fault) + %s)",
                                                term->size, need, term->size, count)
                                  : keep_format("%s + %u * %s", need, term->size, count);
    }
    return keep_format("(%s)", need);
}

const char *emit_shared_bytes(emitter *emitter, const variant *variant, const launch_spec *launch)
{
    demand demand;
    demand_shared_memory(variant, launch, &demand);
    return emit_need(emitter, &demand);
}

static void require_scalar(body *body, const arg_spec *arg)
{
    const dtype_traits *type = &dtypes[arg->declared.type];
    double end = ldexp(1, 8 * (int)type->size - type->is_signed);
    for (size_t lane = 0; lane < arg->declared.lanes; lane++) {
        const char *number = emit_number(body->emitter, arg->values[lane]);
        if (!dtype_is_float(arg->declared.type))
            number = keep_format("kt_whole(%s, %s, %s, fault)", number,
                                 c_number(type->is_signed ? -end : 0), c_number(end));
        fprintf(body->steps.stream, "    (void)%s;\n", number);
    }
}

static ktune_status require_demand(void *state, const demand *demand)
{
    body *body = state;
    if (demand->kind == DEMAND_SCALAR)
        require_scalar(body, demand->arg);
    if (demand->term_count == 0)
        return KTUNE_OK;
    const char *need = emit_need(body->emitter, demand);
    if (demand->kind == DEMAND_PRODUCT)
        require(body, keep_format("%s > 0", need));
    require(body, keep_format("%s <= %s", need,
                              keep_format(body->emitter->read, SLOT_LIMITS + demand->limit)));
    if (demand->most_count)
        require(body, keep_format("%s <= %s", emit_number(body->emitter, demand->terms->count),
                                  c_number((double)demand->most_count)));
    return KTUNE_OK;
}

const char *emit_legality(emitter *emitter, const variant *variant, bool with_values)
{
    body body;
    begin(&body, emitter);
    require_constraints(&body, variant, true);
    for (device_rule rule = 0; rule < DEVICE_RULES; rule++)
        visit_demands(variant, rule, require_demand, &body);
    if (!with_values)
        return end(&body, "");
    const expr *exprs[MAX_CALL_EXPRS];
    for (size_t i = 0, count = variant_call_exprs(variant, exprs); i < count; i++)
        fprintf(body.steps.stream, "    out[%zu] = %s;\n", i, emit_number(emitter, exprs[i]));
    fputs("    (void)out;\n", body.steps.stream);
    return end(&body, ", double *out");
}
