#include "tuner/manifest/parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"

enum { MAX_NESTING = 64 };

typedef struct parser {
    scope *scope;
    const node *source;
    const char *next;
    int depth, local_count;
    const char *locals[MAX_LOCALS];
} parser;

typedef struct spelling {
    const char *token;
    expr_op op;
} spelling;

static const expr *parse_conditional(parser *parser);
static const expr *parse_logic(parser *parser, expr_op op);

static _Noreturn void expected(const parser *parser, const char *what)
{
    const char *hint = "";
    if (!strncmp(parser->next, "&", 1) || !strncmp(parser->next, "|", 1) || *parser->next == '!')
        hint = "; write 'and', 'or' and 'not'";
    input_reject(parser->source->where, "expected %s %s%.20s%s in '%.200s'%s", what,
                 *parser->next ? "before '" : "at the end", parser->next, *parser->next ? "'" : "",
                 parser->source->text, hint);
}

static bool in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool accept(parser *parser, const char *token)
{
    parser->next += strspn(parser->next, " \t\r\n");
    size_t length = strlen(token);
    if (strncmp(parser->next, token, length) != 0 ||
        (length && in_name(token[0]) && in_name(parser->next[length])))
        return false;
    parser->next += length;
    return true;
}

static void require(parser *parser, const char *token)
{
    if (!accept(parser, token))
        expected(parser, keep_format("'%s'", token));
}

static const spelling *accept_any(parser *parser, const spelling *spellings)
{
    for (; spellings->token; spellings++)
        if (accept(parser, spellings->token))
            return spellings;
    return NULL;
}

static expr *make(const parser *parser, expr_op op, const expr *a, const expr *b, const expr *c)
{
    expr made = {.op = op, .a = a, .b = b, .c = c};
    expr_summarize(&made);
    /* A built-in kernel's are compiled, with each define evaluated once. */
    bool is_built_in = parser->scope && parser->scope->kernel && !parser->scope->kernel->path;
    if (made.weight > MAX_WEIGHT && !is_built_in)
        input_reject(parser->source->where, "the expression has over %d terms", MAX_WEIGHT);
    return keep_copy(&made, sizeof made);
}

static const expr *constant(const parser *parser, value value)
{
    expr *made = make(parser, EXPR_CONSTANT, NULL, NULL, NULL);
    made->constant = value;
    return made;
}

static const expr *slot(const parser *parser, size_t index)
{
    expr *made = make(parser, EXPR_SLOT, NULL, NULL, NULL);
    made->slot = (uint32_t)index;
    expr_summarize(made);
    return made;
}

static const char *parse_word(parser *parser)
{
    accept(parser, "");
    const char *start = parser->next;
    if (!in_name(*start))
        expected(parser, "a name or a number");
    while (in_name(*parser->next) || *parser->next == '.')
        parser->next++;
    return keep_copy(start, (size_t)(parser->next - start));
}

static const expr *parse_number(parser *parser)
{
    char digits[MAX_VALUE_TEXT] = "", *end;
    size_t length = 0;
    bool hex = strncasecmp(parser->next, "0x", 2) == 0;
    const char *start = parser->next, *text = parser->source->text;
    if (start - text >= 2 && start[-1] == ',' && isdigit((unsigned char)start[-2]) &&
        start[0] == '0' && isdigit((unsigned char)start[1]))
        input_reject(parser->source->where, "a number in '%.200s' has a thousands separator", text);
    for (const char *c = parser->next; length + 1 < sizeof digits; c = ++parser->next) {
        bool exponent_sign =
            (*c == '+' || *c == '-') && !hex && tolower((unsigned char)c[-1]) == 'e';
        if (!in_name(*c) && *c != '.' && !exponent_sign)
            break;
        if (*c != '_')
            digits[length++] = *c;
    }
    errno = 0;
    value number = !hex && strpbrk(digits, ".eE")
                       ? real_value(parse_real(digits, &end))
                       : integer_value(strtoll(digits, &end, hex ? 16 : 10));
    if (*end || errno || !isfinite(value_number(number)))
        input_reject(parser->source->where, "'%s' is not a number of at most 64 bits", digits);
    return constant(parser, number);
}

/* Finds the variable of the comprehension that starts here, since its use comes before it. */
static const char *loop_variable(parser parser)
{
    for (int depth = 0; *parser.next && depth >= 0;) {
        if (depth == 0 && accept(&parser, "for"))
            return parse_word(&parser);
        if (in_name(*parser.next)) {
            while (in_name(*parser.next))
                parser.next++;
        } else if (*parser.next) {
            depth += (strchr("([", *parser.next) != NULL) - (strchr(")]", *parser.next) != NULL);
            parser.next++;
        }
    }
    return NULL;
}

static const expr *parse_comprehension(parser *parser, const char *variable)
{
    if (parser->local_count == MAX_LOCALS)
        input_reject(parser->source->where, "comprehensions nest over %d deep", MAX_LOCALS);
    int local = parser->local_count++;
    parser->locals[local] = variable;
    const expr *item = parse_conditional(parser);
    require(parser, "for");
    parse_word(parser);
    require(parser, "in");
    parser->locals[local] = "";
    const expr *list = parse_logic(parser, EXPR_OR);
    parser->locals[local] = variable;
    expr *loop = make(parser, EXPR_FOR, item, list,
                      accept(parser, "if") ? parse_logic(parser, EXPR_OR) : NULL);
    loop->slot = SLOT_LOCALS + (uint32_t)local;
    parser->local_count--;
    return loop;
}

/* What stands between brackets. One item with no comma is itself, unless `always_list`. */
static const expr *parse_items(parser *parser, const char *closing, bool always_list)
{
    const char *variable = loop_variable(*parser);
    const expr *list = variable ? parse_comprehension(parser, variable) : NULL;
    for (bool more = !variable; !accept(parser, closing);) {
        if (!more)
            expected(parser, keep_format("'%s'", closing));
        const expr *item = parse_conditional(parser);
        more = accept(parser, ",");
        if (list || more || always_list)
            item = make(parser, EXPR_ITEM, item, NULL, NULL);
        list = list ? make(parser, EXPR_JOIN, list, item, NULL) : item;
    }
    return list ? list : make(parser, EXPR_EMPTY, NULL, NULL, NULL);
}

static const expr *parse_range(parser *parser)
{
    const expr *first = parse_conditional(parser);
    const expr *second = accept(parser, ",") ? parse_conditional(parser) : NULL;
    const expr *step =
        accept(parser, ",") ? parse_conditional(parser) : constant(parser, integer_value(1));
    require(parser, ")");
    return make(parser, EXPR_RANGE, second ? first : constant(parser, integer_value(0)),
                second ? second : first, step);
}

static const expr *parse_alignment(parser *parser)
{
    const char *name = parse_word(parser);
    require(parser, ")");
    for (size_t i = 0; parser->scope->has_device && i < node_length(parser->scope->args, MAX_ARGS);
         i++)
        if (strcmp(node_text(node_need(node_item(parser->scope->args, i), "name")), name) == 0)
            return slot(parser, SLOT_ALIGNMENTS + i);
    input_reject(parser->source->where, "align needs an argument's name, not '%s'", name);
}

/* disjoint(SIZE, STRIDE, ...): no two elements of such an array share a place, since each axis
 * steps past all that the axes with no greater stride reach. */
static const expr *parse_disjoint(parser *parser)
{
    const expr *zero = constant(parser, integer_value(0)),
               *one = constant(parser, integer_value(1));
    const expr *sizes[MAX_SIZES], *strides[MAX_SIZES], *reaches[MAX_SIZES], *count = one;
    size_t axes = 0;
    do {
        sizes[axes] = parse_conditional(parser);
        require(parser, ",");
        strides[axes] = parse_conditional(parser);
        reaches[axes] = make(parser, EXPR_MULTIPLY, strides[axes],
                             make(parser, EXPR_SUBTRACT, sizes[axes], one, NULL), NULL);
        count = make(parser, EXPR_MULTIPLY, count, sizes[axes], NULL);
    } while (++axes < MAX_SIZES && accept(parser, ","));
    require(parser, ")");
    const expr *all = one;
    for (size_t i = 0; i < axes; i++) {
        const expr *within = zero;
        for (size_t j = 0; j < axes; j++) {
            const expr *is_inside = make(parser, EXPR_AT_MOST, strides[j], strides[i], NULL);
            if (j != i)
                within = make(parser, EXPR_ADD, within,
                              make(parser, EXPR_IF, reaches[j], is_inside, zero), NULL);
        }
        const expr *is_clear = make(parser, EXPR_OR, make(parser, EXPR_EQUAL, sizes[i], one, NULL),
                                    make(parser, EXPR_GREATER, strides[i], within, NULL), NULL);
        all = make(parser, EXPR_AND, all, is_clear, NULL);
    }
    return make(parser, EXPR_IF, all, count, one);
}

static const expr *parse_call(parser *parser, const char *name)
{
    static const spelling functions[] = {
        {"min", EXPR_MIN},   {"max", EXPR_MAX},     {"sum", EXPR_SUM}, {"abs", EXPR_ABS},
        {"ceil", EXPR_CEIL}, {"floor", EXPR_FLOOR}, {"int", EXPR_INT}, {"float", EXPR_FLOAT},
        {"sqrt", EXPR_SQRT}, {"log2", EXPR_LOG2}};
    name += strncmp(name, "math.", 5) == 0 ? 5 : 0;
    if (strcmp(name, "range") == 0)
        return parse_range(parser);
    if (strcmp(name, "align") == 0)
        return parse_alignment(parser);
    if (strcmp(name, "disjoint") == 0)
        return parse_disjoint(parser);
    const expr *argument = parse_items(parser, ")", false);
    if (strcmp(name, "list") == 0)
        return argument;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (strcmp(functions[i].token, name) == 0)
            return make(parser, functions[i].op, argument, NULL, NULL);
    input_reject(
        parser->source->where, "unknown function '%s'%s", name,
        did_you_mean(name,
                     "min max sum abs ceil floor int float sqrt log2 range list align disjoint"));
}

static bool is_named(const char *name, const char *known, char seen[MAX_MESSAGE])
{
    text_append(seen, MAX_MESSAGE, "%s ", known);
    return strcmp(name, known) == 0;
}

static const expr *resolve(const parser *parser, const char *name)
{
    scope *scope = parser->scope;
    char *seen = keep(MAX_MESSAGE, 1);
    if (is_one_of(name, "True true False false"))
        return constant(parser, integer_value(tolower(name[0]) == 't'));
    for (int i = parser->local_count; i-- > 0;)
        if (is_named(name, parser->locals[i], seen))
            return slot(parser, SLOT_LOCALS + (size_t)i);
    for (size_t i = 0; scope->variant && i < scope->variant->param_count; i++)
        if (is_named(name, scope->variant->params[i].name, seen))
            return slot(parser, SLOT_PARAMS + i);
    for (size_t i = 0; scope->kernel && i < scope->kernel->size_count; i++)
        if (is_named(name, scope->kernel->sizes[i].name, seen))
            return slot(parser, SLOT_SIZES + i);
    for (size_t i = 0; scope->kernel && i < scope->kernel->size_count; i++) {
        const size_spec *size = &scope->kernel->sizes[i];
        for (size_t w = 0; w < size->word_count; w++)
            if (is_named(name, keep_format("%s.%s", size->name, size->words[w]), seen))
                return make(parser, EXPR_EQUAL, slot(parser, SLOT_SIZES + i),
                            constant(parser, integer_value((int64_t)w)), NULL);
    }
    for (size_t i = 0; i < node_pairs(scope->defines, MAX_DEFINES); i++)
        if (is_named(name, scope->defines->keys[i]->text, seen))
            return parse_define(scope, i);
    for (size_t i = 0; scope->has_device && i < LIMIT_COUNT; i++)
        if (is_named(name, keep_format("device.%s", limit_names[i]), seen))
            return slot(parser, SLOT_LIMITS + i);
    input_reject(parser->source->where, "unknown name '%s' in '%.200s'%s", name,
                 parser->source->text, did_you_mean(name, seen));
}

static const expr *parse_atom(parser *parser)
{
    if (accept(parser, "("))
        return parse_items(parser, ")", false);
    if (accept(parser, "["))
        return parse_items(parser, "]", true);
    const char *start = parser->next;
    if (*start == '\'' || *start == '"') {
        parser->next = strchrnul(start + 1, *start);
        value text = {VALUE_TEXT,
                      {.text = keep_copy(start + 1, (size_t)(parser->next - start - 1))}};
        require(parser, *start == '"' ? "\"" : "'");
        return constant(parser, text);
    }
    if (isdigit((unsigned char)start[*start == '.']))
        return parse_number(parser);
    const char *name = parse_word(parser);
    return accept(parser, "(") ? parse_call(parser, name) : resolve(parser, name);
}

/* Parses with `rule` one level deeper, so that no text can exhaust the stack. */
static const expr *nested(parser *parser, const expr *(*rule)(struct parser *parser))
{
    if (++parser->depth > MAX_NESTING)
        input_reject(parser->source->where, "the expression nests over %d deep", MAX_NESTING);
    const expr *result = rule(parser);
    parser->depth--;
    return result;
}

static const expr *parse_factor(parser *parser)
{
    if (accept(parser, "-"))
        return make(parser, EXPR_NEGATE, nested(parser, parse_factor), NULL, NULL);
    if (accept(parser, "+"))
        return nested(parser, parse_factor);
    const expr *base = nested(parser, parse_atom);
    return accept(parser, "**") ? make(parser, EXPR_POWER, base, nested(parser, parse_factor), NULL)
                                : base;
}

static const expr *parse_binary(parser *parser, size_t level)
{
    static const spelling levels[][5] = {
        {{"|", EXPR_BIT_OR}},
        {{"^", EXPR_BIT_XOR}},
        {{"&", EXPR_BIT_AND}},
        {{"<<", EXPR_SHIFT_LEFT}, {">>", EXPR_SHIFT_RIGHT}},
        {{"+", EXPR_ADD}, {"-", EXPR_SUBTRACT}},
        {{"*", EXPR_MULTIPLY}, {"//", EXPR_FLOOR_DIVIDE}, {"/", EXPR_DIVIDE}, {"%", EXPR_MODULO}}};
    if (level == COUNT_OF(levels))
        return parse_factor(parser);
    const expr *left = parse_binary(parser, level + 1);
    for (const spelling *found; (found = accept_any(parser, levels[level]));) {
        expr_op op = found->op == EXPR_ADD && expr_is_list(left) ? EXPR_JOIN : found->op;
        left = make(parser, op, left, parse_binary(parser, level + 1), NULL);
    }
    return left;
}

/* a < b < c means a < b and b < c. */
static const expr *parse_comparison(parser *parser)
{
    static const spelling comparisons[] = {
        {"==", EXPR_EQUAL},    {"!=", EXPR_UNEQUAL}, {"<=", EXPR_AT_MOST},
        {">=", EXPR_AT_LEAST}, {"<", EXPR_LESS},     {">", EXPR_GREATER},
        {"in", EXPR_IN},       {"not", EXPR_NOT},    {0}};
    if (accept(parser, "not"))
        return make(parser, EXPR_NOT, nested(parser, parse_comparison), NULL, NULL);
    const expr *left = parse_binary(parser, 0), *chain = NULL;
    for (const spelling *found; (found = accept_any(parser, comparisons));) {
        if (found->op == EXPR_NOT)
            require(parser, "in");
        const expr *right = parse_binary(parser, 0);
        const expr *link = found->op == EXPR_IN || found->op == EXPR_NOT
                               ? make(parser, EXPR_IN, right, left, NULL)
                               : make(parser, found->op, left, right, NULL);
        link = found->op == EXPR_NOT ? make(parser, EXPR_NOT, link, NULL, NULL) : link;
        chain = chain ? make(parser, EXPR_AND, chain, link, NULL) : link;
        left = right;
    }
    return chain ? chain : left;
}

static const expr *parse_logic(parser *parser, expr_op op)
{
    const expr *left = NULL;
    do {
        const expr *right =
            op == EXPR_OR ? parse_logic(parser, EXPR_AND) : parse_comparison(parser);
        left = left ? make(parser, op, left, right, NULL) : right;
    } while (accept(parser, op == EXPR_OR ? "or" : "and"));
    return left;
}

static const expr *parse_conditional(parser *parser)
{
    const expr *chosen = parse_logic(parser, EXPR_OR);
    if (!accept(parser, "if"))
        return chosen;
    const expr *condition = parse_logic(parser, EXPR_OR);
    require(parser, "else");
    return make(parser, EXPR_IF, chosen, condition, nested(parser, parse_conditional));
}

const expr *parse_expr(scope *scope, const node *scalar)
{
    if (!scalar)
        return NULL;
    parser parser = {.scope = scope, .source = scalar, .next = node_text(scalar)};
    if (scope->has_index)
        parser.locals[parser.local_count++] = "i";
    expr *whole = keep_copy(parse_conditional(&parser), sizeof(expr));
    if (accept(&parser, "") && *parser.next)
        expected(&parser, "an operator");
    whole->text = scalar->text;
    whole->where = scalar->where;
    return whole;
}

const expr *parse_define(scope *scope, size_t index)
{
    const node *key = scope->defines->keys[index];
    if (!scope->parsed[index]) {
        if (scope->parsing[index])
            input_reject(key->where, "'%s' depends on itself", key->text);
        scope->parsing[index] = true;
        scope->parsed[index] = parse_expr(scope, scope->defines->items[index]);
    }
    return scope->parsed[index];
}

const expr *parse_size_expr(scope *scope, const node *scalar)
{
    const expr *parsed = parse_expr(scope, scalar);
    if (parsed && (parsed->params || parsed->reads_device))
        input_reject(scalar->where,
                     "'%s' must be the same for every config, so it may use only sizes",
                     scalar->text);
    return parsed;
}

static const expr *with_value(const parser *parser, const expr *whole, size_t param, value value)
{
    if (!whole || !(whole->params >> param & 1))
        return whole;
    if (whole->op == EXPR_SLOT)
        return constant(parser, value);
    expr *made = make(parser, whole->op, with_value(parser, whole->a, param, value),
                      with_value(parser, whole->b, param, value),
                      with_value(parser, whole->c, param, value));
    made->slot = whole->slot;
    return made;
}

/* The list of what it is at each value. Halving keeps the tree shallow. */
static const expr *at_each(const parser *parser, const expr *whole, size_t param,
                           const value *values, size_t count)
{
    size_t half = count / 2;
    return count == 1
               ? make(parser, EXPR_ITEM, with_value(parser, whole, param, *values), NULL, NULL)
               : make(parser, EXPR_JOIN, at_each(parser, whole, param, values, half),
                      at_each(parser, whole, param, values + half, count - half), NULL);
}

const expr *parse_greatest(scope *scope, const node *scalar)
{
    const parser parser = {scope, scalar};
    const expr *whole = parse_expr(scope, scalar);
    if (whole->reads_device)
        return parse_size_expr(scope, scalar);
    for (size_t i = 0; i < scope->variant->param_count; i++) {
        const param_spec *param = &scope->variant->params[i];
        if (whole->params >> i & 1)
            whole = make(&parser, EXPR_MAX,
                         at_each(&parser, whole, i, param->values, param->value_count), NULL, NULL);
    }
    expr *named = keep_copy(whole, sizeof *whole);
    named->text = scalar->text;
    named->where = scalar->where;
    return named;
}
