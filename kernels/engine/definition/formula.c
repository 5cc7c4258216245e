/* Values and expressions as a definition spells them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/definition/codec.h"

enum { MAX_DEPTH = 1024 };

/* A sign stands between its two operands, and a word before its operands. */
static const struct spelling {
    const char *token;
    int least, most; /* operands */
} spellings[] = {[EXPR_AND] = {"&&", 2, 2},          [EXPR_OR] = {"||", 2, 2},
                 [EXPR_IF] = {"if", 3, 3},           [EXPR_NOT] = {"not", 1, 1},
                 [EXPR_NEGATE] = {"negate", 1, 1},   [EXPR_ABS] = {"abs", 1, 1},
                 [EXPR_CEIL] = {"ceil", 1, 1},       [EXPR_FLOOR] = {"floor", 1, 1},
                 [EXPR_INT] = {"int", 1, 1},         [EXPR_FLOAT] = {"float", 1, 1},
                 [EXPR_SQRT] = {"sqrt", 1, 1},       [EXPR_LOG2] = {"log2", 1, 1},
                 [EXPR_ADD] = {"+", 2, 2},           [EXPR_SUBTRACT] = {"-", 2, 2},
                 [EXPR_MULTIPLY] = {"*", 2, 2},      [EXPR_DIVIDE] = {"/", 2, 2},
                 [EXPR_FLOOR_DIVIDE] = {"//", 2, 2}, [EXPR_MODULO] = {"%", 2, 2},
                 [EXPR_POWER] = {"**", 2, 2},        [EXPR_SHIFT_LEFT] = {"<<", 2, 2},
                 [EXPR_SHIFT_RIGHT] = {">>", 2, 2},  [EXPR_BIT_AND] = {"&", 2, 2},
                 [EXPR_BIT_OR] = {"|", 2, 2},        [EXPR_BIT_XOR] = {"^", 2, 2},
                 [EXPR_EQUAL] = {"==", 2, 2},        [EXPR_UNEQUAL] = {"!=", 2, 2},
                 [EXPR_LESS] = {"<", 2, 2},          [EXPR_AT_MOST] = {"<=", 2, 2},
                 [EXPR_GREATER] = {">", 2, 2},       [EXPR_AT_LEAST] = {">=", 2, 2},
                 [EXPR_MIN] = {"min", 1, 1},         [EXPR_MAX] = {"max", 1, 1},
                 [EXPR_SUM] = {"sum", 1, 1},         [EXPR_IN] = {"has", 2, 2},
                 [EXPR_EMPTY] = {"empty", 0, 0},     [EXPR_ITEM] = {"item", 1, 1},
                 [EXPR_JOIN] = {"++", 2, 2},         [EXPR_RANGE] = {"range", 3, 3},
                 [EXPR_FOR] = {"for", 2, 3}};

void print_escaped(FILE *stream, const char *bytes, size_t size, const char *also)
{
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        bool plain = byte >= ' ' && byte <= '~' && byte != '`' && !strchr(also, byte) &&
                     (byte != ' ' || i + 1 < size);
        fprintf(stream, plain ? "%c" : "`%02X", byte);
    }
}

const char *read_escaped(codec *codec, const char *text, size_t length, size_t *out_size)
{
    char *bytes = codec_take(codec, length + 1, 1);
    *out_size = 0;
    for (size_t i = 0; bytes && i < length; i++) {
        bool escaped = text[i] == '`' && i + 2 < length;
        bytes[(*out_size)++] =
            (char)(escaped ? strtol((char[]){text[i + 1], text[i + 2], 0}, NULL, 16) : text[i]);
        i += escaped ? 2 : 0;
    }
    return bytes ? bytes : "";
}

void print_value(FILE *stream, value value)
{
    char digits[MAX_VALUE_TEXT];
    value_format(value, digits);
    const char *quote = value.kind == VALUE_TEXT ? "'" : "";
    fputs(quote, stream);
    print_escaped(stream, digits, strlen(digits), "' ,()");
    fputs(quote, stream);
}

static size_t token_length(const char *text)
{
    return strcspn(text, " ,()");
}

value read_value(codec *codec, const char **text)
{
    const char *start = *text;
    size_t length = token_length(start), size;
    char *end;
    *text += length;
    if (*start == '\'' && length >= 2)
        return (value){VALUE_TEXT, {.text = read_escaped(codec, start + 1, length - 2, &size)}};
    value number = integer_value(strtoll(start, &end, 10));
    if (end != *text)
        number = real_value(parse_real(start, &end));
    codec_require(codec, length > 0 && end == *text && isfinite(value_number(number)), "a number");
    return number;
}

/* False if the slot is not in use. */
static bool name_slot(const codec *codec, size_t slot, char name[MAX_NAME])
{
    const variant *variant = codec->variant;
    if (slot < SLOT_PARAMS)
        return slot < codec->kernel->size_count &&
               snprintf(name, MAX_NAME, "%s", codec->kernel->sizes[slot].name);
    if (slot >= SLOT_LOCALS)
        return snprintf(name, MAX_NAME, "each.%zu", slot - SLOT_LOCALS);
    if (!variant)
        return false;
    if (slot < SLOT_LIMITS)
        return slot - SLOT_PARAMS < variant->param_count &&
               snprintf(name, MAX_NAME, "%s", variant->params[slot - SLOT_PARAMS].name);
    if (slot < SLOT_ALIGNMENTS)
        return snprintf(name, MAX_NAME, "device.%s", limit_names[slot - SLOT_LIMITS]);
    return snprintf(name, MAX_NAME, "align.%zu", slot - SLOT_ALIGNMENTS);
}

void print_formula(const codec *codec, const expr *expr)
{
    char name[MAX_NAME] = "";
    if (expr->op == EXPR_CONSTANT) {
        print_value(codec->out, expr->constant);
        return;
    }
    if (expr->op == EXPR_SLOT || expr->op == EXPR_FOR)
        name_slot(codec, expr->slot, name);
    if (expr->op == EXPR_SLOT) {
        fputs(name, codec->out);
        return;
    }
    const char *token = spellings[expr->op].token;
    bool is_word = isalpha((unsigned char)token[0]);
    const struct expr *parts[] = {expr->a, expr->b, expr->c};
    fprintf(codec->out, "%s(%s%s", is_word ? token : "", name, name[0] ? ", " : "");
    for (size_t i = 0; i < COUNT_OF(parts) && parts[i]; i++) {
        if (i > 0)
            fprintf(codec->out, is_word ? ", " : " %s ", token);
        print_formula(codec, parts[i]);
    }
    fputc(')', codec->out);
}

static bool take(const char **text, const char *token, size_t length)
{
    bool found = length == strlen(token) && strncmp(*text, token, length) == 0;
    *text += found ? length : 0;
    return found;
}

static expr_op read_operator(codec *codec, const char **text)
{
    for (expr_op op = EXPR_AND; op < COUNT_OF(spellings); op++)
        if (take(text, spellings[op].token, token_length(*text)))
            return op;
    codec_require(codec, false, "an operator");
    return EXPR_EMPTY;
}

static uint32_t read_slot(codec *codec, const char **text)
{
    char name[MAX_NAME];
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++)
        if (name_slot(codec, slot, name) && take(text, name, token_length(*text)))
            return slot;
    codec_require(codec, false, "a known name");
    return 0;
}

static void read_operation(codec *codec, const char **text, int depth, expr *node)
{
    bool is_word = **text != '(';
    const expr **parts[] = {&node->a, &node->b, &node->c};
    int count = 0;
    if (is_word)
        node->op = read_operator(codec, text);
    take(text, "(", 1);
    if (node->op == EXPR_FOR) {
        node->slot = read_slot(codec, text);
        codec_require(codec, node->slot >= SLOT_LOCALS && take(text, ", ", 2), "a variable");
    }
    for (; codec->status == KTUNE_OK && !take(text, ")", 1); count++) {
        if (count == 1 && !is_word && take(text, " ", 1))
            node->op = read_operator(codec, text);
        *text += strspn(*text, ", ");
        codec_require(codec, count < 3, "')'");
        if (count < 3)
            *parts[count] = read_formula(codec, text, depth + 1);
    }
    codec_require(codec,
                  node->op >= EXPR_AND && count >= spellings[node->op].least &&
                      count <= spellings[node->op].most && (is_word || node->op != EXPR_FOR),
                  "other operands");
}

expr *read_formula(codec *codec, const char **text, int depth)
{
    codec_require(codec, depth < MAX_DEPTH, "a shallower expression");
    expr *node = codec_take(codec, 1, sizeof *node);
    if (!node)
        return NULL;
    if ((*text)[token_length(*text)] == '(') {
        read_operation(codec, text, depth, node);
    } else if (isalpha((unsigned char)**text) || **text == '_') {
        node->op = EXPR_SLOT;
        node->slot = read_slot(codec, text);
    } else {
        node->constant = read_value(codec, text);
    }
    expr_summarize(node);
    codec_require(codec, node->weight <= MAX_WEIGHT, "a shorter expression");
    return node;
}
