/* Writes a draft as a manifest. A source does not tell its sizes, its grid or its parameters'
 * values, so those are guessed, in a way that stays inside the buffers of most simple kernels. */
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "tuner/draft/draft.h"

enum { MOST_SIZES = 3 };

typedef struct sizes {
    const char *names[MOST_SIZES];
    size_t count;
} sizes;

static bool has_part(const char *name, const char *parts)
{
    char *rest = keep_format("%s", parts);
    for (const char *part; (part = strtok_r(rest, " ", &rest));)
        if (strcasestr(name, part))
            return true;
    return false;
}

static bool sizes_workgroup(const draft_param *param)
{
    bool is_flag = param->is_switch || (param->usual && is_one_of(param->usual, "0 1"));
    return !param->is_type && !is_flag && !has_part(param->name, "per_") &&
           has_part(param->name, "WG BLOCK THREADS LOCAL GROUP");
}

static const char *values_of(const draft_param *param, size_t axes)
{
    long usual = param->usual ? strtol(param->usual, NULL, 10) : 0;
    if (param->is_type)
        return param->usual ? param->usual : "float";
    if (!param->usual)
        return param->is_switch          ? "0, 1"
               : !sizes_workgroup(param) ? "1, 2, 4"
               : axes > 1                ? "8, 4, 16"
                                         : "64, 32, 128, 256";
    if (strpbrk(param->usual, "-.e") || has_part(param->name, "PRECISION"))
        return param->usual;
    return keep_format("%ld, %ld", usual, usual > 0 ? 2 * usual : 1);
}

const char *draft_value_of(const draft_param *param)
{
    const char *values = values_of(param, 1);
    return keep_copy(values, strcspn(values, ","));
}

static bool is_integer(const program_arg *arg)
{
    return arg->kind == ARG_SCALAR && arg->lanes == 1 && !dtype_is_float(arg->type) &&
           dtypes[arg->type].size >= 4;
}

static bool is_stride(const char *name)
{
    return strncasecmp(name, "ld", 2) == 0 || has_part(name, "stride pitch _ld");
}

/* The first integers that may be sizes, or else one that is made up. */
static sizes guess_sizes(const draft *draft)
{
    sizes sizes = {0};
    for (const draft_arg *arg = draft->args;
         arg < draft->args + draft->arg_count && sizes.count < MOST_SIZES; arg++) {
        const char *name = arg->declared.name;
        if (is_integer(&arg->declared) && !is_stride(name) && !has_part(name, "offset seed") &&
            !draft_find_param(draft, name) &&
            !is_one_of(name, "weight dtype device min max sum abs range list in if"))
            sizes.names[sizes.count++] = name;
    }
    if (sizes.count == 0)
        sizes.names[sizes.count++] = "n";
    return sizes;
}

static const char *size_along(sizes sizes, size_t axis)
{
    return sizes.names[min_u64(axis, sizes.count - 1)];
}

static const char *scalar_value(const program_arg *arg, sizes sizes)
{
    for (size_t i = 0; i < sizes.count; i++)
        if (strcmp(sizes.names[i], arg->name) == 0)
            return arg->name;
    const char *one = dtype_is_float(arg->type)       ? "1.5"
                      : has_part(arg->name, "offset") ? "0"
                      : is_stride(arg->name)          ? sizes.names[0]
                                                      : "1",
               *all = one;
    for (size_t lane = 1; lane < arg->lanes; lane++)
        all = keep_format("%s, %s", all, one);
    return arg->lanes > 1 ? keep_format("[%s]", all) : all;
}

/* A workgroup's size along an axis: as the source demands it, or the parameter that seems to be it.
 */
static const char *workgroup_along(const draft *draft, size_t axis)
{
    const char *found = NULL;
    if (draft->workgroup[axis])
        return draft->workgroup[axis];
    for (const draft_param *param = draft->params; param < draft->params + draft->param_count;
         param++) {
        const char *ending = param->name + max_u64(strlen(param->name), 2) - 2;
        if (sizes_workgroup(param) && strcasecmp(ending, keep_format("_%c", "xyz"[axis])) == 0)
            return param->name;
        found = !found && sizes_workgroup(param) && ending[0] != '_' && axis < draft->axes
                    ? param->name
                    : found;
    }
    return found ? found : axis >= draft->axes ? "1" : draft->axes > 1 ? "8" : "64";
}

static void print_params(FILE *out, const draft *draft)
{
    bool has_ids = false;
    if (draft->param_count)
        fputs("\n# Guess: these macros and constants are for tuning, over these values. The first "
              "is the default.\nparams:\n",
              out);
    for (const draft_param *param = draft->params; param < draft->params + draft->param_count;
         param++) {
        fprintf(out, "  %s: [%s]\n", param->name, values_of(param, draft->axes));
        has_ids |= param->constant_id != NOT_SET;
    }
    fputs(has_ids ? "specialize:\n" : "", out);
    for (const draft_param *param = draft->params; param < draft->params + draft->param_count;
         param++)
        if (param->constant_id != NOT_SET)
            fprintf(out, "  %s: %d\n", param->name, param->constant_id);
}

static void print_grid(FILE *out, const draft *draft, sizes sizes)
{
    size_t axes = draft->axes;
    for (size_t axis = axes; axis < 3; axis++)
        axes = strcmp(workgroup_along(draft, axis), "1") != 0 ? axis + 1 : axes;
    fputs("\n# Guess: there is a thread for each element.\nworkgroup: [", out);
    for (size_t axis = 0; axis < axes; axis++)
        fprintf(out, "%s%s", axis ? ", " : "", workgroup_along(draft, axis));
    fputs("]\ngroups: [", out);
    for (size_t axis = 0; axis < draft->axes; axis++)
        fprintf(out, "%sceil(%s / %s)", axis ? ", " : "", size_along(sizes, axis),
                workgroup_along(draft, axis));
    fputs("]\n", out);
}

static void print_arg(FILE *out, const draft *draft, const draft_arg *given, sizes sizes)
{
    const program_arg *arg = &given->declared;
    const char *count = arg->lanes > 1 ? keep_format("%u * ", arg->lanes) : "";
    if (arg->opens)
        fprintf(out, "  - struct: %s\n    members:\n", arg->opens);
    fprintf(out, "%s  - {name: %s, ", is_member(arg) ? "    " : "",
            strcmp(arg->name, "null") ? arg->name : "\"null\"");
    if (!arg->is_sampler)
        fprintf(out, "type: %s, ", dtypes[arg->type].name);
    if (arg->is_sampler) {
        fputs("sampler: {addressing: clamp_to_edge, filter: nearest}", out);
    } else if (is_image(arg)) {
        for (size_t axis = 0; axis < given->image_axes; axis++)
            fprintf(out, "%s%s", axis ? ", " : "image: {dims: [", size_along(sizes, axis));
        fprintf(out, "], channels: 4}, access: %s", arg->writable ? "inout" : "in");
    } else if (arg->kind == ARG_SCALAR) {
        fprintf(out, "value: %s", scalar_value(arg, sizes));
    } else if (arg->kind == ARG_LOCAL) {
        fprintf(out, "local: %s%s", count, workgroup_along(draft, 0));
        for (size_t axis = 1; axis < draft->axes; axis++)
            fprintf(out, " * %s", workgroup_along(draft, axis));
    } else {
        fprintf(out, "size: %s%s", count, sizes.names[0]);
        for (size_t axis = 1; axis < max_u64(draft->axes, min_u64(sizes.count, 2)); axis++)
            fprintf(out, " * %s", size_along(sizes, axis));
        fprintf(out, ", access: %s", arg->writable ? "inout" : "in");
        if (dtypes[arg->type].is_signed && !dtype_is_float(arg->type))
            fputs(", fill: {random: [0, 64]}", out);
    }
    if (arg->binding != NOT_SET)
        fprintf(out, "%s, binding: %d", arg->set ? keep_format(", set: %d", arg->set) : "",
                arg->binding);
    fputs("}", out);
    if (given->unknown_type)
        fprintf(out, " # Guess: the source has %s.", given->unknown_type);
    fputs("\n", out);
}

const char *draft_manifest(const draft *draft, const char *sources)
{
    text text;
    FILE *out = keep_begin(&text);
    sizes sizes = guess_sizes(draft);
    fprintf(out,
            "# A draft. Correct each guess, and then tune it with `ktune run`.\nkernel: "
            "%s\nsource: %s\n",
            draft->name, sources);
    if (draft->other_entries)
        fprintf(out, "# Guess: this is the kernel to tune. There are also %s.\n",
                draft->other_entries);
    fprintf(
        out,
        "entry: %s\n\n# Guess: these are the sizes. List the shapes that you use.\nshapes:\n  - {",
        draft->entry);
    size_t axes = max_u64(draft->axes, sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        fprintf(out, "%s%s: %d", i ? ", " : "", sizes.names[i],
                axes == 1          ? 65536
                : draft->axes == 3 ? 64
                                   : 256);
    fputs("}\n", out);
    print_params(out, draft);
    if (draft->language != LANGUAGE_HOST)
        print_grid(out, draft, sizes);
    fputs("\n# Guess: the scalars' values, and the buffers' sizes and fills. Make a buffer `out` "
          "if it is not read.\nargs:\n",
          out);
    for (size_t i = 0; i < draft->arg_count; i++)
        print_arg(out, draft, &draft->args[i], sizes);
    fputs("\n# With no reference, the default config's output is taken as right.\n# reference: "
          "{source: reference.c, entry: reference}\n",
          out);
    return keep_end(&text);
}
