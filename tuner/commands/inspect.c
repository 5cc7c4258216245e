#include "tuner/commands/inspect.h"

#include "kernels/engine/call.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/definition/definition.h"
#include "tuner/generate/flatten.h"

/* A table has a user's kernel only as its definition, which is flat already. */
static void print_manifest(const kernel *kernel, const variant *variant)
{
    if (kernel->path)
        definition_write(stdout, kernel);
    for (const flat_manifest *flat = flat_manifests; !kernel->path && flat->text; flat++)
        if (!strcmp(flat->family, kernel->family) && !strcmp(flat->variant, variant->name)) {
            fputs(flat->text, stdout);
            return;
        }
}

static ktune_status print_launch(const context *context, candidate *candidate,
                                 const launch_spec *launch)
{
    static program_source source;
    launch_grid grid;
    blob text;
    if (launch->function || launch->vendor || !context->backend->expand) {
        printf("/* %s of %s is not compiled at run time. */\n", launch->entry, launch->file);
        return KTUNE_OK;
    }
    TRY(describe_program(candidate, launch, &grid, &source));
    TRY(context->backend->expand(context, &source, &text));
    printf("/* %s, in %u x %u x %u workgroups */\n%s", launch->file, grid.groups[0], grid.groups[1],
           grid.groups[2], text.data);
    blob_free(&text);
    return KTUNE_OK;
}

ktune_status inspect(const options *options, const question *question, entrant chosen)
{
    const kernel *kernel = question->kernel->kernel;
    const variant *variant = options->variants ? variant_find(kernel, options->variants)
                                               : &kernel->variants[chosen.variant];
    if (!variant)
        return fail(KTUNE_INVALID, "%s has no variant '%s' in that type", kernel->name,
                    options->variants);
    if (options->shows_manifest)
        print_manifest(kernel, variant);
    if (!options->shows_source)
        return KTUNE_OK;

    candidate candidate;
    context *context;
    candidate_init(&candidate, kernel, variant, question->target, question->shape);
    candidate_align(&candidate, question->alignments);
    if (variant_check_target(variant, question->target) != KTUNE_OK ||
        (options->variants && candidate_take_default(&candidate, &chosen.config) != KTUNE_OK))
        return fail(KTUNE_INVALID, "%s can't run here: %s", variant->name, ktune_last_error());
    candidate_choose(&candidate, &chosen.config);
    TRY(context_open(question->target, NULL, NULL, &context));
    ktune_status status = KTUNE_OK;
    for (size_t i = 0; status == KTUNE_OK && i < variant->launch_count; i++)
        status = print_launch(context, &candidate, &variant->launches[i]);
    context_close(context);
    return status;
}
