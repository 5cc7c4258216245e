/* Prints the values of the expression on each line of its input, or "error". */
#include <stdlib.h>

#include "tuner/manifest/parse.h"

static ktune_status print_value(void *state, value item)
{
    (void)state;
    char text[MAX_VALUE_TEXT];
    value_format(item, text);
    printf("%s ", text);
    return KTUNE_OK;
}

static void evaluate(void *line)
{
    value slots[SLOT_COUNT], result;
    const expr *parsed = parse_expr(&(scope){0}, &(node){.text = line, .where = "input"});
    bool is_list = expr_is_list(parsed);
    input_require(NULL, is_list ? expr_each(parsed, slots, print_value, NULL)
                                : expr_evaluate(parsed, slots, &result));
    if (!is_list)
        print_value(NULL, result);
}

int main(void)
{
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; input_forget())
        puts(input_try(evaluate, line) == KTUNE_OK ? "" : "error");
    free(line);
    return 0;
}
