/* Python's operators, on 64-bit integers, doubles and text. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "backends/support/text.h"
#include "kernels/engine/expr.h"

#define too_large() fail(KTUNE_OVER_LIMIT, "a number exceeds 64 bits")
#define zero_divisor() fail(KTUNE_INVALID, "division by zero")

static int compare(value a, value b)
{
    if (a.kind == VALUE_TEXT)
        return strcmp(a.text, b.text);
    if (a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER)
        return (a.integer > b.integer) - (a.integer < b.integer);
    return (value_number(a) > value_number(b)) - (value_number(a) < value_number(b));
}

bool value_equal(value a, value b)
{
    return (a.kind == VALUE_TEXT) == (b.kind == VALUE_TEXT) && compare(a, b) == 0;
}

bool value_truth(value value)
{
    return value.kind == VALUE_TEXT ? value.text[0] != '\0' : value_number(value) != 0;
}

void value_format(value value, char text[MAX_VALUE_TEXT])
{
    if (value.kind == VALUE_INTEGER)
        snprintf(text, MAX_VALUE_TEXT, "%" PRId64, value.integer);
    else if (value.kind == VALUE_REAL)
        format_real(text, MAX_VALUE_TEXT, value.real);
    else
        snprintf(text, MAX_VALUE_TEXT, "%s", value.text);
}

static ktune_status integer_power(int64_t base, int64_t exponent, int64_t *out)
{
    for (*out = 1; exponent > 0; exponent >>= 1)
        if (((exponent & 1) && __builtin_mul_overflow(*out, base, out)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return too_large();
    return KTUNE_OK;
}

static ktune_status integer_divide(expr_op op, int64_t a, int64_t b, int64_t *out)
{
    if (b == 0)
        return zero_divisor();
    if (b == -1)
        return __builtin_mul_overflow(a, op == EXPR_MODULO ? 0 : -1, out) ? too_large() : KTUNE_OK;
    bool round_down = a % b != 0 && (a < 0) != (b < 0);
    *out = op == EXPR_MODULO ? a % b + (round_down ? b : 0) : a / b - round_down;
    return KTUNE_OK;
}

static ktune_status on_integers(expr_op op, int64_t a, int64_t b, int64_t *out)
{
    bool overflow = false;
    if ((op == EXPR_SHIFT_LEFT || op == EXPR_SHIFT_RIGHT) && b < 0)
        return fail(KTUNE_INVALID, "a shift is negative");
    switch (op) {
    case EXPR_NEGATE:
        overflow = __builtin_sub_overflow(0, a, out);
        break;
    case EXPR_ABS:
        overflow = __builtin_mul_overflow(a, a < 0 ? -1 : 1, out);
        break;
    case EXPR_ADD:
        overflow = __builtin_add_overflow(a, b, out);
        break;
    case EXPR_SUBTRACT:
        overflow = __builtin_sub_overflow(a, b, out);
        break;
    case EXPR_MULTIPLY:
        overflow = __builtin_mul_overflow(a, b, out);
        break;
    case EXPR_FLOOR_DIVIDE:
    case EXPR_MODULO:
        return integer_divide(op, a, b, out);
    case EXPR_POWER:
        return integer_power(a, b, out);
    case EXPR_SHIFT_LEFT:
        overflow = __builtin_mul_overflow(a, UINT64_C(1) << (b & 63), out) || (a && b > 63);
        break;
    case EXPR_SHIFT_RIGHT:
        *out = a >> (b > 63 ? 63 : b);
        break;
    case EXPR_BIT_AND:
        *out = a & b;
        break;
    case EXPR_BIT_OR:
        *out = a | b;
        break;
    case EXPR_BIT_XOR:
        *out = a ^ b;
        break;
    default:
        *out = a; /* ceil, floor and int */
    }
    return overflow ? too_large() : KTUNE_OK;
}

static double real_modulo(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static ktune_status on_reals(expr_op op, double a, double b, value *out)
{
    if (op >= EXPR_DIVIDE && op <= EXPR_MODULO && b == 0)
        return zero_divisor();
    double result;
    switch (op) {
    case EXPR_NEGATE:
        result = -a;
        break;
    case EXPR_ABS:
        result = fabs(a);
        break;
    case EXPR_CEIL:
        result = ceil(a);
        break;
    case EXPR_FLOOR:
        result = floor(a);
        break;
    case EXPR_INT:
        result = trunc(a);
        break;
    case EXPR_FLOAT:
        result = a;
        break;
    case EXPR_SQRT:
        result = sqrt(a);
        break;
    case EXPR_LOG2:
        result = log2(a);
        break;
    case EXPR_ADD:
        result = a + b;
        break;
    case EXPR_SUBTRACT:
        result = a - b;
        break;
    case EXPR_MULTIPLY:
        result = a * b;
        break;
    case EXPR_DIVIDE:
        result = a / b;
        break;
    case EXPR_FLOOR_DIVIDE:
        result = round((a - real_modulo(a, b)) / b);
        break;
    case EXPR_MODULO:
        result = real_modulo(a, b);
        break;
    case EXPR_POWER:
        result = pow(a, b);
        break;
    default:
        return fail(KTUNE_INVALID, "a bit operation needs integers");
    }
    if (!isfinite(result))
        return fail(KTUNE_INVALID, "a result is not a finite number");
    bool rounds = op >= EXPR_CEIL && op <= EXPR_INT;
    if (rounds && fabs(result) >= 0x1p63)
        return too_large();
    *out = rounds ? integer_value((int64_t)result) : real_value(result);
    return KTUNE_OK;
}

ktune_status value_operate(expr_op op, value a, value b, value *out_value)
{
    if (op == EXPR_NOT || op == EXPR_EQUAL || op == EXPR_UNEQUAL) {
        *out_value = integer_value(op == EXPR_NOT ? !value_truth(a)
                                                  : value_equal(a, b) == (op == EXPR_EQUAL));
        return KTUNE_OK;
    }
    if ((a.kind == VALUE_TEXT || b.kind == VALUE_TEXT) && (op < EXPR_LESS || a.kind != b.kind))
        return fail(KTUNE_INVALID, "'%s' is not a number", a.kind == VALUE_TEXT ? a.text : b.text);
    if (op >= EXPR_LESS) {
        int order = compare(a, b);
        *out_value = integer_value(order < 0    ? op == EXPR_LESS || op == EXPR_AT_MOST
                                   : order == 0 ? op == EXPR_AT_MOST || op == EXPR_AT_LEAST
                                                : op >= EXPR_GREATER);
        return KTUNE_OK;
    }
    if (a.kind == VALUE_REAL || b.kind == VALUE_REAL || op == EXPR_DIVIDE ||
        (op >= EXPR_FLOAT && op <= EXPR_LOG2) || (op == EXPR_POWER && b.integer < 0))
        return on_reals(op, value_number(a), value_number(b), out_value);
    out_value->kind = VALUE_INTEGER;
    return on_integers(op, a.integer, b.integer, &out_value->integer);
}
