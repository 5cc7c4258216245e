#include "tuner/draft/draft.h"

#include <string.h>

draft_arg *draft_add_arg(draft *draft, const char *name)
{
    if (draft->arg_count == MAX_ARGS)
        input_reject(draft->file, "the kernel has over %d arguments", MAX_ARGS);
    for (size_t i = 0; i < draft->arg_count; i++)
        if (!name[0] || strcmp(draft->args[i].declared.name, name) == 0)
            name = keep_format("%s%zu", name[0] ? name : "arg", draft->arg_count);
    draft_arg *arg = &draft->args[draft->arg_count++];
    *arg = (draft_arg){{name[0] ? name : "arg0", .lanes = 1, .set = NOT_SET, .binding = NOT_SET}};
    return arg;
}

const draft_param *draft_find_param(const draft *draft, const char *name)
{
    for (size_t i = 0; i < draft->param_count; i++)
        if (strcmp(draft->params[i].name, name) == 0)
            return &draft->params[i];
    return NULL;
}

draft_param *draft_add_param(draft *draft, const char *name)
{
    draft_param *known = (draft_param *)draft_find_param(draft, name);
    if (known)
        return known;
    if (draft->param_count == MAX_PARAMS)
        input_reject(draft->file, "the kernel has over %d macros and constants to set", MAX_PARAMS);
    draft->params[draft->param_count] = (draft_param){name, .constant_id = NOT_SET};
    return &draft->params[draft->param_count++];
}
