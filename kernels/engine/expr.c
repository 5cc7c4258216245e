#include "kernels/engine/expr.h"

#include <math.h>

#include "backends/support/status.h"

enum { MAX_RANGE_STEPS = 1 << 20 };

typedef struct evaluation {
    value *slots;
    int64_t steps; /* taken by all of its ranges and comprehensions, so that it always ends soon */
} evaluation;

static ktune_status evaluate(evaluation *run, const expr *expr, value *out);
static ktune_status each(evaluation *run, const expr *list, expr_visitor *visit, void *state);

static ktune_status take_steps(evaluation *run, int64_t steps)
{
    run->steps += steps;
    return run->steps <= MAX_RANGE_STEPS
               ? KTUNE_OK
               : fail(KTUNE_INVALID, "its lists take over %d steps", MAX_RANGE_STEPS);
}

static ktune_status each_in_range(evaluation *run, const expr *range, expr_visitor *visit,
                                  void *state)
{
    value next, stop, step;
    TRY(evaluate(run, range->a, &next));
    TRY(evaluate(run, range->b, &stop));
    TRY(evaluate(run, range->c, &step));
    if (next.kind != VALUE_INTEGER || stop.kind != VALUE_INTEGER || step.kind != VALUE_INTEGER ||
        step.integer == 0)
        return fail(KTUNE_INVALID, "range takes integers, and a step other than 0");
    while (step.integer > 0 ? next.integer < stop.integer : next.integer > stop.integer) {
        TRY(take_steps(run, 1));
        TRY(visit(state, next));
        if (__builtin_add_overflow(next.integer, step.integer, &next.integer))
            break;
    }
    return KTUNE_OK;
}

typedef struct comprehension {
    evaluation *run;
    const expr *expr;
    expr_visitor *visit;
    void *state;
} comprehension;

static ktune_status comprehend(void *state, value item)
{
    const comprehension *loop = state;
    value keep = integer_value(1), result;
    TRY(take_steps(loop->run, 1 + loop->expr->a->weight / 8));
    loop->run->slots[loop->expr->slot] = item;
    if (loop->expr->c)
        TRY(evaluate(loop->run, loop->expr->c, &keep));
    if (!value_truth(keep))
        return KTUNE_OK;
    TRY(evaluate(loop->run, loop->expr->a, &result));
    return loop->visit(loop->state, result);
}

static ktune_status each(evaluation *run, const expr *list, expr_visitor *visit, void *state)
{
    value item;
    switch (list->op) {
    case EXPR_EMPTY:
        return KTUNE_OK;
    case EXPR_ITEM:
        TRY(evaluate(run, list->a, &item));
        return visit(state, item);
    case EXPR_JOIN:
        TRY(each(run, list->a, visit, state));
        return each(run, list->b, visit, state);
    case EXPR_RANGE:
        return each_in_range(run, list, visit, state);
    case EXPR_FOR:
        return each(run, list->b, comprehend, &(comprehension){run, list, visit, state});
    default:
        return fail(KTUNE_INVALID, "a list is needed");
    }
}

typedef struct fold {
    expr_op op;
    value result, sought;
    bool started;
} fold;

static ktune_status fold_item(void *state, value item)
{
    fold *fold = state;
    value better = integer_value(1);
    if (fold->op == EXPR_SUM)
        return value_operate(EXPR_ADD, fold->result, item, &fold->result);
    if (fold->op == EXPR_IN) {
        fold->result.integer |= value_equal(item, fold->sought);
        return KTUNE_OK;
    }
    if (fold->started)
        TRY(value_operate(fold->op == EXPR_MIN ? EXPR_LESS : EXPR_GREATER, item, fold->result,
                          &better));
    fold->result = better.integer ? item : fold->result;
    fold->started = true;
    return KTUNE_OK;
}

static ktune_status evaluate_fold(evaluation *run, const expr *expr, value *out)
{
    fold fold = {.op = expr->op};
    if (expr->op == EXPR_IN)
        TRY(evaluate(run, expr->b, &fold.sought));
    TRY(each(run, expr->a, fold_item, &fold));
    *out = fold.result;
    return fold.started || expr->op >= EXPR_SUM
               ? KTUNE_OK
               : fail(KTUNE_INVALID, "min or max of an empty list");
}

static ktune_status evaluate(evaluation *run, const expr *expr, value *out)
{
    value a, b = integer_value(0);
    switch (expr->op) {
    case EXPR_CONSTANT:
        *out = expr->constant;
        return KTUNE_OK;
    case EXPR_SLOT:
        *out = run->slots[expr->slot];
        return KTUNE_OK;
    case EXPR_AND:
    case EXPR_OR:
        TRY(evaluate(run, expr->a, out));
        return value_truth(*out) == (expr->op == EXPR_AND) ? evaluate(run, expr->b, out) : KTUNE_OK;
    case EXPR_IF:
        TRY(evaluate(run, expr->b, &b));
        return evaluate(run, value_truth(b) ? expr->a : expr->c, out);
    default:
        if (expr_is_list(expr))
            return fail(KTUNE_INVALID, "a list stands where one value is needed");
        if (expr->op >= EXPR_MIN)
            return evaluate_fold(run, expr, out);
        TRY(evaluate(run, expr->a, &a));
        if (expr->b)
            TRY(evaluate(run, expr->b, &b));
        return value_operate(expr->op, a, b, out);
    }
}

static ktune_status locate(ktune_status status, const expr *expr)
{
    return status == KTUNE_OK
               ? status
               : fail(status, "%s: %s in '%s'", expr->where, ktune_last_error(), expr->text);
}

ktune_status expr_evaluate(const expr *expr, value *slots, value *out_value)
{
    return locate(evaluate(&(evaluation){slots, 0}, expr, out_value), expr);
}

ktune_status expr_each(const expr *list, value *slots, expr_visitor *visit, void *state)
{
    return locate(each(&(evaluation){slots, 0}, list, visit, state), list);
}

static bool compute(const expr *expr, value *slots, double *out_number)
{
    int fault = !expr->compiled || !CAN_BE_QUICK;
    *out_number = fault ? 0 : expr->compiled(slots, &fault);
    return !fault && fabs(*out_number) < 0x1p53;
}

ktune_status expr_number(const expr *expr, value *slots, double *out_number)
{
    value result;
    if (compute(expr, slots, out_number))
        return KTUNE_OK;
    TRY(expr_evaluate(expr, slots, &result));
    *out_number = result.kind == VALUE_TEXT ? value_truth(result) : value_number(result);
    return KTUNE_OK;
}

void expr_summarize(expr *node)
{
    uint32_t slot = node->op == EXPR_SLOT ? node->slot : SLOT_SIZES;
    node->params =
        slot >= SLOT_PARAMS && slot < SLOT_LIMITS ? UINT64_C(1) << (slot - SLOT_PARAMS) : 0;
    node->reads_device = slot >= SLOT_LIMITS && slot < SLOT_LOCALS;
    node->weight = 1;
    const expr *parts[] = {node->a, node->b, node->c};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        node->params |= parts[i] ? parts[i]->params : 0;
        node->reads_device |= parts[i] && parts[i]->reads_device;
        node->weight += parts[i] ? parts[i]->weight : 0;
    }
}

ktune_status expr_count(const expr *expr, value *slots, uint64_t fallback, uint64_t *out_count)
{
    value result;
    *out_count = fallback;
    if (!expr)
        return KTUNE_OK;
    double number;
    if (compute(expr, slots, &number) && number >= 0 && (double)(int64_t)number == number) {
        *out_count = (uint64_t)(int64_t)number;
        return KTUNE_OK;
    }
    TRY(expr_evaluate(expr, slots, &result));
    number = value_number(result);
    if (result.kind == VALUE_TEXT || number < 0 || number != floor(number) || number > 0x1p63) {
        char text[MAX_VALUE_TEXT];
        value_format(result, text);
        return fail(KTUNE_INVALID, "%s: '%s' gives %s, where a whole number from 0 up is needed",
                    expr->where, expr->text, text);
    }
    *out_count = result.kind == VALUE_INTEGER ? (uint64_t)result.integer : (uint64_t)number;
    return KTUNE_OK;
}

uint32_t expr_sizes(const expr *expr)
{
    if (!expr)
        return 0;
    return (expr->op == EXPR_SLOT && expr->slot < SLOT_PARAMS ? 1U << expr->slot : 0) |
           expr_sizes(expr->a) | expr_sizes(expr->b) | expr_sizes(expr->c);
}
