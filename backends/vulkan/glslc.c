#include "backends/vulkan/glslc.h"

#include <string.h>

#include "backends/support/compiler.h"

enum { FIXED_WORDS = 6 };

/* Puts the source's name in the log, in place of the one that glslc gives its input. */
static void name_source(const char *file)
{
    static const char unnamed[] = "<stdin>";
    char message[MAX_MESSAGE] = "";
    const char *rest = ktune_last_error();
    for (const char *found; (found = strstr(rest, unnamed)); rest = found + strlen(unnamed))
        text_append(message, sizeof message, "%.*s%s", (int)(found - rest), rest, file);
    set_error("%s%s", message, rest);
}

ktune_status glslc_describe(char *out_name, size_t capacity)
{
    blob version;
    TRY(compiler_run((const char *[]){"glslc", "--version", NULL}, "", &version));
    snprintf(out_name, capacity, "glslc (%.*s)", (int)strcspn(version.data, "\n"), version.data);
    blob_free(&version);
    return KTUNE_OK;
}

/* A native source's macros as options, each followed by a zero. */
static ktune_status spell_macros(const program_source *source, blob *out_macros)
{
    text text;
    TRY(text_begin(&text));
    for (size_t i = 0; source->language == LANGUAGE_GLSL && i < source->constant_count; i++) {
        const program_constant *constant = &source->constants[i];
        if (constant->id == NOT_SET)
            fprintf(text.stream, "-D%s=%s%c", constant->name, constant->text, '\0');
    }
    return text_end(&text, out_macros);
}

ktune_status glslc_compile(const program_source *source, const char *glsl, blob *out_code)
{
    const char *words[FIXED_WORDS + MAX_CONSTANTS + MAX_OPTIONS + 1] = {
        "glslc", "-fshader-stage=compute", "--target-env=vulkan1.2", "-o", "-", "-"};
    size_t count = FIXED_WORDS;
    blob macros;
    TRY(spell_macros(source, &macros));
    for (size_t at = 0; at < macros.size; at += strlen(macros.data + at) + 1)
        words[count++] = macros.data + at;
    for (size_t i = 0; i < source->option_count; i++)
        words[count++] = source->options[i];
    ktune_status status = compiler_run(words, glsl, out_code);
    if (status != KTUNE_OK)
        name_source(source->file);
    blob_free(&macros);
    return status;
}
