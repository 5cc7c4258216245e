/* ktune init: drafts a manifest from a kernel's source. */
#include <string.h>
#include <sys/stat.h>

#include "backends/support/file.h"
#include "backends/vulkan/compile.h"
#include "tuner/commands/options.h"
#include "tuner/draft/draft.h"
#include "tuner/manifest/parts.h"
#include "tuner/manifest/source.h"
#include "tuner/support/paths.h"
#include "tuner/support/quote.h"

typedef struct drafting {
    const options *options;
    const char *output, *manifest;
} drafting;

static const char *quoted(const char *plain)
{
    text text;
    if (!plain[strspn(plain, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./")])
        return plain;
    print_json_string(keep_begin(&text), plain);
    return keep_end(&text);
}

/* Each macro has its first value. */
static void read_glsl(draft *draft)
{
    static program_source source;
    source = (program_source){LANGUAGE_GLSL, draft->file, draft->text, strlen(draft->text)};
    for (size_t i = 0; i < draft->param_count; i++) {
        program_constant *macro = &source.constants[source.constant_count++];
        *macro = (program_constant){draft->params[i].name, NOT_SET};
        SET_TEXT(macro->text, "%s", draft_value_of(&draft->params[i]));
    }
    blob code;
    input_require(NULL, vulkan_make_spirv(NULL, &source, &code));
    blob kept = {keep_copy(code.data, code.size), code.size};
    blob_free(&code);
    draft_read_shader(draft, kept);
}

static void make_draft(void *state)
{
    drafting *drafting = state;
    const options *options = drafting->options;
    const char *listed = "";
    node *sources = keep_copy(&(node){NODE_LIST, .file = "", .where = options->file}, sizeof(node));
    for (size_t i = 0; i < options->file_count; i++) {
        const char *file = options->files[i];
        node_add(sources, NULL,
                 keep_copy(&(node){.text = file, .file = "", .where = file}, sizeof(node)));
        listed =
            keep_format("%s%s%s", listed, i ? ", " : "", quoted(path_from(drafting->output, file)));
    }
    draft *draft = keep(1, sizeof *draft);
    draft->language = read_language(node_with(NULL, source_main(sources), "source", sources));
    draft->file = source_label(options->file);
    draft->name = quoted(basename(without_extension(options->file)));
    draft->axes = 1;
    if (draft->language == LANGUAGE_PORTABLE)
        input_reject(
            options->file,
            "a portable kernel's arguments stand only in its manifest; copy that of an example");
    if (draft->language == LANGUAGE_WGSL)
        input_reject(options->file,
                     "init does not read WGSL; copy the manifest of examples/kernels/blend");
    if (draft->language == LANGUAGE_SPIRV) {
        draft_read_shader(draft, input_read(NULL, options->file));
    } else {
        draft->text = source_expand(sources, NULL, 0);
        draft_read_signature(draft, draft_read_macros(draft), options->kernels);
    }
    if (draft->language == LANGUAGE_GLSL)
        read_glsl(draft);
    drafting->manifest =
        draft_manifest(draft, options->file_count > 1 ? keep_format("[%s]", listed) : listed);
}

ktune_status command_init(const options *options)
{
    struct stat facts;
    if (!options->file)
        return fail(KTUNE_INVALID, "name the kernel's source, as in 'ktune init kernel.cl'");
    drafting drafting = {options, options->output
                                      ? options->output
                                      : keep_format("%s.yaml", without_extension(options->file))};
    bool prints = strcmp(drafting.output, "-") == 0;
    if (!prints && lstat(drafting.output, &facts) == 0)
        return fail(KTUNE_INVALID, "%s exists; remove it, or name another file with -o",
                    drafting.output);
    TRY(input_try(make_draft, &drafting));
    if (prints) {
        fputs(drafting.manifest, stdout);
        return KTUNE_OK;
    }
    TRY(file_replace(drafting.output, drafting.manifest, strlen(drafting.manifest), false));
    fprintf(stderr, "wrote %s; correct its guesses, and then tune it with 'ktune run'\n",
            drafting.output);
    return KTUNE_OK;
}
