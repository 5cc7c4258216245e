#include "tuner/generate/emit.h"

#include <search.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "tuner/support/memory.h"

typedef struct written {
    uint64_t hash;
    const char *name;
} written;

void emitter_free(emitter *emitter)
{
    tdestroy(emitter->written, free);
}

const char *emit_once(emitter *emitter, const char *before, const char *after)
{
    written *fresh = must(malloc(sizeof *fresh));
    fresh->hash = hash_text(hash_text(0, before), after);
    written *found = *(written **)must(tsearch(fresh, &emitter->written, by_first_u64));
    if (found == fresh) {
        found->name = keep_format("kt_%s%zu", emitter->slot ? "" : "step", emitter->count++);
        fprintf(emitter->stream, "%s %s%s\n", before, found->name, after);
    } else {
        free(fresh);
    }
    return found->name;
}

const char *c_string(const char *plain)
{
    text literal;
    print_c_string(keep_begin(&literal), plain, strlen(plain));
    return keep_end(&literal);
}

const char *c_number(double number)
{
    char digits[MAX_VALUE_TEXT];
    format_real(digits, sizeof digits, number);
    return keep_format(digits[0] == '-' ? "(%s)" : "%s", digits);
}

static bool is_known(const emitter *emitter, const expr *expr)
{
    if (expr && expr->op == EXPR_SLOT)
        return expr->params && emitter->params;
    return !expr ||
           (is_known(emitter, expr->a) && is_known(emitter, expr->b) && is_known(emitter, expr->c));
}

bool emit_fold(const emitter *emitter, const expr *expr, value *out_value)
{
    value none[SLOT_COUNT];
    return is_known(emitter, expr) &&
           expr_evaluate(expr, emitter->params ? emitter->params : none, out_value) == KTUNE_OK;
}

const char *emit_body(emitter *emitter, const char *returned, const char *more_parameters,
                      const char *body)
{
    return emit_once(emitter,
                     keep_format("static inline %s%s", emitter->is_quick ? "QUICK " : "", returned),
                     keep_format("(%s *v, int *fault%s)\n{\n    (void)v;\n    (void)fault;\n%s}\n",
                                 emitter->slot, more_parameters, body));
}

/* Statements that run `take` with each item of the list in `x`. */
static const char *emit_each(emitter *emitter, const expr *list, const char *take, int depth)
{
    switch (list->op) {
    case EXPR_EMPTY:
        return "";
    case EXPR_ITEM:
        return keep_format("    x = %s;\n%s", emit_number(emitter, list->a), take);
    case EXPR_JOIN: {
        const char *first = emit_each(emitter, list->a, take, depth);
        return keep_format("%s%s", first, emit_each(emitter, list->b, take, depth));
    }
    case EXPR_RANGE: {
        const char *start = emit_number(emitter, list->a), *stop = emit_number(emitter, list->b),
                   *step = emit_number(emitter, list->c);
        return keep_format("    for (long long i%1$d = 0; (double)i%1$d < kt_divide(%3$s - %2$s, "
                           "%4$s, fault); i%1$d++) {\n"
                           "    x = %2$s + (double)i%1$d * %4$s;\n%5$s    }\n",
                           depth, start, stop, step, take);
    }
    case EXPR_FOR: {
        const char *kept = list->c ? emit_number(emitter, list->c) : "1";
        const char *step = keep_format("    v[%u] = x;\n    if (%s != 0) {\n    x = %s;\n%s    }\n",
                                       list->slot, kept, emit_number(emitter, list->a), take);
        return emit_each(emitter, list->b, step, depth + 1);
    }
    default:
        return "    x = kt_fault(fault);\n";
    }
}

static const char *emit_reduction(emitter *emitter, const expr *expr)
{
    const char *next = expr->op == EXPR_SUM   ? "result + x"
                       : expr->op == EXPR_MIN ? "!any || x < result ? x : result"
                       : expr->op == EXPR_MAX
                           ? "!any || x > result ? x : result"
                           : keep_format("x == %s ? 1 : result", emit_number(emitter, expr->b));
    const char *items =
        emit_each(emitter, expr->a, keep_format("    result = %s;\n    any = 1;\n", next), 0);
    return emit_body(emitter, "double", "",
                     keep_format("    double x = 0, result = x;\n    int any = %d;\n%s    "
                                 "return any ? result : kt_fault(fault);\n",
                                 expr->op >= EXPR_SUM, items));
}

/* Each has its operands as %1$s to %3$s. */
static const char *const forms[] = {
    [EXPR_AND] = "(%1$s != 0 ? %2$s : 0.0)",
    [EXPR_OR] = "(%1$s != 0 ? %1$s : %2$s)",
    [EXPR_IF] = "(%2$s != 0 ? %1$s : %3$s)",
    [EXPR_NOT] = "(double)(%1$s == 0)",
    [EXPR_NEGATE] = "(-%1$s)",
    [EXPR_ABS] = "kt_abs(%1$s)",
    [EXPR_CEIL] = "kt_ceil(%1$s, fault)",
    [EXPR_FLOOR] = "kt_floor(%1$s, fault)",
    [EXPR_INT] = "(double)kt_int(%1$s, fault)",
    [EXPR_FLOAT] = "%1$s",
    [EXPR_SQRT] = "kt_sqrt(%1$s, fault)",
    [EXPR_LOG2] = "kt_log2(%1$s, fault)",
    [EXPR_ADD] = "(%1$s + %2$s)",
    [EXPR_SUBTRACT] = "(%1$s - %2$s)",
    [EXPR_MULTIPLY] = "(%1$s * %2$s)",
    [EXPR_DIVIDE] = "kt_divide(%1$s, %2$s, fault)",
    [EXPR_FLOOR_DIVIDE] = "kt_floor_divide(%1$s, %2$s, fault)",
    [EXPR_MODULO] = "kt_modulo(%1$s, %2$s, fault)",
    [EXPR_POWER] = "kt_power(%1$s, %2$s, fault)",
    [EXPR_SHIFT_LEFT] = "(%1$s * kt_shift(%2$s, fault))",
    [EXPR_SHIFT_RIGHT] = "kt_floor_divide(%1$s, kt_shift(%2$s, fault), fault)",
    [EXPR_BIT_AND] = "(double)(kt_int(%1$s, fault) & kt_int(%2$s, fault))",
    [EXPR_BIT_OR] = "(double)(kt_int(%1$s, fault) | kt_int(%2$s, fault))",
    [EXPR_BIT_XOR] = "(double)(kt_int(%1$s, fault) ^ kt_int(%2$s, fault))",
    [EXPR_EQUAL] = "(double)(%1$s == %2$s)",
    [EXPR_UNEQUAL] = "(double)(%1$s != %2$s)",
    [EXPR_LESS] = "(double)(%1$s < %2$s)",
    [EXPR_AT_MOST] = "(double)(%1$s <= %2$s)",
    [EXPR_GREATER] = "(double)(%1$s > %2$s)",
    [EXPR_AT_LEAST] = "(double)(%1$s >= %2$s)"};

static const char *as_step(const emitter *emitter, const char *code)
{
    return emitter->steps
               ? emit_once(emitter->steps, "    const double", keep_format(" = %s;", code))
               : code;
}

/* Of a list that is written out item by item; else NULL. */
static const char *emit_extreme(emitter *emitter, const char *function, const expr *list)
{
    if (list->op == EXPR_ITEM)
        return emit_number(emitter, list->a);
    const char *a = list->op == EXPR_JOIN ? emit_extreme(emitter, function, list->a) : NULL;
    const char *b = a ? emit_extreme(emitter, function, list->b) : NULL;
    return b ? as_step(emitter, keep_format("%s(%s, %s)", function, a, b)) : NULL;
}

/* A function of its own can't see the caller's steps. */
static const char *call_apart(emitter *emitter, const char *(*emit)(struct emitter *, const expr *),
                              const expr *expr)
{
    struct emitter *steps = emitter->steps;
    emitter->steps = NULL;
    const char *function = emit(emitter, expr);
    emitter->steps = steps;
    return as_step(emitter, keep_format("%s(v, fault)", function));
}

const char *emit_number(emitter *emitter, const expr *expr)
{
    value known;
    if (!expr)
        return "";
    if (emit_fold(emitter, expr, &known))
        return c_number(known.kind == VALUE_TEXT && known.text[0]
                            ? (double)(hash_text(0, known.text) >> 13) + 0.5
                            : value_number(known));
    if (expr->op == EXPR_SLOT)
        return keep_format(emitter->read, expr->slot);
    if (expr_is_list(expr))
        return "kt_fault(fault)";
    const char *extreme =
        expr->op == EXPR_MIN || expr->op == EXPR_MAX
            ? emit_extreme(emitter, expr->op == EXPR_MIN ? "kt_min" : "kt_max", expr->a)
            : NULL;
    if (expr->op >= EXPR_MIN)
        return extreme ? extreme : call_apart(emitter, emit_reduction, expr);
    /* `or` names its first operand twice. */
    const char *a = expr->op == EXPR_OR && !emitter->steps
                        ? call_apart(emitter, emit_function, expr->a)
                        : emit_number(emitter, expr->a);
    const char *b = emit_number(emitter, expr->b), *c = emit_number(emitter, expr->c);
    return as_step(emitter, keep_format(forms[expr->op], a, b, c));
}

const char *emit_function(emitter *emitter, const expr *expr)
{
    return emit_body(emitter, "double", "",
                     keep_format("    return %s;\n", emit_number(emitter, expr)));
}
