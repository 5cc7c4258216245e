/* Expressions, which mean what they mean in Python. They are trees, which the tuner parses from a
 * manifest and the runtime reads from a table. The built-in kernels' are constant data. */
#pragma once

#include "backends/program.h"
#include "backends/target.h"

enum { MAX_SIZES = 32, MAX_PARAMS = 64, MAX_LOCALS = 4, MAX_WEIGHT = 4096 };

/* Every name stands for a slot in an array of values. */
enum {
    SLOT_SIZES = 0,
    SLOT_PARAMS = SLOT_SIZES + MAX_SIZES,
    SLOT_LIMITS = SLOT_PARAMS + MAX_PARAMS,
    SLOT_ALIGNMENTS = SLOT_LIMITS + LIMIT_COUNT,
    SLOT_LOCALS = SLOT_ALIGNMENTS + MAX_ARGS,
    SLOT_COUNT = SLOT_LOCALS + MAX_LOCALS
};

typedef enum value_kind { VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } value_kind;

typedef struct value {
    value_kind kind;
    union {
        int64_t integer; /* True and False are 1 and 0 */
        double real;
        const char *text;
    };
} value;

typedef enum expr_op {
    EXPR_CONSTANT,
    EXPR_SLOT,
    EXPR_AND,
    EXPR_OR,
    EXPR_IF, /* a if b else c */
    EXPR_NOT,
    EXPR_NEGATE,
    EXPR_ABS,
    EXPR_CEIL,
    EXPR_FLOOR,
    EXPR_INT,
    EXPR_FLOAT,
    EXPR_SQRT,
    EXPR_LOG2,
    EXPR_ADD,
    EXPR_SUBTRACT,
    EXPR_MULTIPLY,
    EXPR_DIVIDE,
    EXPR_FLOOR_DIVIDE,
    EXPR_MODULO,
    EXPR_POWER,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_BIT_AND,
    EXPR_BIT_OR,
    EXPR_BIT_XOR,
    EXPR_EQUAL,
    EXPR_UNEQUAL,
    EXPR_LESS,
    EXPR_AT_MOST,
    EXPR_GREATER,
    EXPR_AT_LEAST,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_SUM, /* of the list a */
    EXPR_IN,  /* b in the list a */
    /* Lists. */
    EXPR_EMPTY,
    EXPR_ITEM, /* [a] */
    EXPR_JOIN,
    EXPR_RANGE,
    EXPR_FOR /* [a for slot in b if c] */
} expr_op;

/* Compiled expressions round in one instruction. A processor that lacks it walks the trees. */
#ifdef __x86_64__
#define QUICK __attribute__((flatten, unused, target("sse4.1")))
#define CAN_BE_QUICK __builtin_cpu_supports("sse4.1")
#else
#define QUICK __attribute__((flatten, unused))
#define CAN_BE_QUICK 1
#endif

typedef struct expr {
    expr_op op;
    uint32_t slot;
    value constant;
    const struct expr *a, *b, *c;
    uint64_t params;          /* a bit for each parameter that it reads */
    bool reads_device;        /* a limit or an alignment */
    uint32_t weight;          /* its nodes, a shared one counted each time */
    const char *text, *where; /* of a whole expression: as written, and FILE:LINE:COLUMN */
    const char *words;        /* what a built-in kernel's constraint needs, for people; or NULL */
    /* A built-in kernel's own expression of sizes, as C. It gives up, with *fault, on errors; then
     * the tree has the answer. */
    double (*compiled)(value *slots, int *fault);
} expr;

static inline value integer_value(int64_t integer)
{
    return (value){VALUE_INTEGER, {.integer = integer}};
}

static inline value real_value(double real)
{
    return (value){VALUE_REAL, {.real = real}};
}

static inline double value_number(value value)
{
    return value.kind == VALUE_INTEGER ? (double)value.integer
           : value.kind == VALUE_REAL  ? value.real
                                       : 0;
}

static inline bool expr_is_list(const expr *expr)
{
    return expr->op >= EXPR_EMPTY;
}

bool value_equal(value a, value b);
bool value_truth(value value);
void value_format(value value, char text[MAX_VALUE_TEXT]);

/* A failure is KTUNE_INVALID, or KTUNE_OVER_LIMIT for an integer past 64 bits. */
ktune_status expr_evaluate(const expr *expr, value *slots, value *out_value);

/* Text counts as 1, or if empty as 0. */
ktune_status expr_number(const expr *expr, value *slots, double *out_number);

/* Sets what a node's parts imply: its parameters, whether it reads the device, and its weight. */
void expr_summarize(expr *node);
/* A bit for each size that it reads. It may be NULL. */
uint32_t expr_sizes(const expr *expr);

/* A whole number that is not negative; `fallback` for a NULL expression. */
ktune_status expr_count(const expr *expr, value *slots, uint64_t fallback, uint64_t *out_count);

typedef ktune_status expr_visitor(void *state, value item);
ktune_status expr_each(const expr *list, value *slots, expr_visitor *visit, void *state);

/* In arithmetic.c: the operators from EXPR_NOT to EXPR_AT_LEAST. Unary ones ignore `b`. */
ktune_status value_operate(expr_op op, value a, value b, value *out_value);
