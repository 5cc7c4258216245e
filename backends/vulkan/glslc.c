#include "backends/vulkan/glslc.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3, FIXED_WORDS = 6 };

/* The child's standard streams are files in memory, which unlike pipes never fill up. */
static ktune_status open_streams(const char *input, int out_streams[STREAM_COUNT])
{
    for (int i = 0; i < STREAM_COUNT; i++)
        if ((out_streams[i] = memfd_create("glslc", MFD_CLOEXEC)) < 0)
            return fail(KTUNE_DRIVER_ERROR, "can't make a file for glslc: %m");
    size_t size = strlen(input);
    return pwrite(out_streams[STDIN_FILENO], input, size, 0) == (ssize_t)size ? KTUNE_OK
                                                                              : out_of_memory();
}

static ktune_status read_stream(int stream, blob *out_contents)
{
    off_t size = lseek(stream, 0, SEEK_END);
    TRY(blob_allocate((size_t)size, out_contents));
    if (pread(stream, out_contents->data, (size_t)size, 0) == size)
        return KTUNE_OK;
    blob_free(out_contents);
    return fail(KTUNE_DRIVER_ERROR, "can't read what glslc wrote");
}

static ktune_status start(char *const *words, const int streams[STREAM_COUNT], pid_t *out_child)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return out_of_memory();
    int error = 0;
    for (int i = 0; i < STREAM_COUNT && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!error)
        error = posix_spawnp(out_child, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error ? fail(KTUNE_NOT_FOUND, "can't run glslc: %m") : KTUNE_OK;
}

/* Reports the log, with the source's name in place of the one that glslc gives its input. */
static ktune_status report_log(int stream, const char *file)
{
    static const char unnamed[] = "<stdin>";
    blob log;
    TRY(read_stream(stream, &log));
    char message[MAX_MESSAGE] = "";
    const char *rest = log.data;
    for (const char *found; (found = strstr(rest, unnamed)); rest = found + strlen(unnamed))
        text_append(message, sizeof message, "%.*s%s", (int)(found - rest), rest, file);
    set_error("%s%s", message, log.size ? rest : "glslc failed without a message");
    blob_free(&log);
    return KTUNE_COMPILE_FAILED;
}

/* A host that ignores SIGCHLD leaves no exit status, so having no output is a failure too. */
static ktune_status finish(pid_t child, const int streams[STREAM_COUNT], const char *file,
                           blob *out_output)
{
    int exit_status = 0;
    while (waitpid(child, &exit_status, 0) < 0 && errno == EINTR) {
    }
    if (exit_status != 0 || lseek(streams[STDOUT_FILENO], 0, SEEK_END) <= 0)
        return report_log(streams[STDERR_FILENO], file);
    return read_stream(streams[STDOUT_FILENO], out_output);
}

static ktune_status run(const char *const *words, const char *file, const char *input,
                        blob *out_output)
{
    int streams[STREAM_COUNT] = {-1, -1, -1};
    pid_t child;
    ktune_status status = open_streams(input, streams);
    if (status == KTUNE_OK)
        status = start((char *const *)words, streams, &child);
    if (status == KTUNE_OK)
        status = finish(child, streams, file, out_output);
    for (int i = 0; i < STREAM_COUNT && streams[i] >= 0; i++)
        close(streams[i]);
    return status;
}

ktune_status glslc_describe(char *out_name, size_t capacity)
{
    blob version;
    TRY(run((const char *[]){"glslc", "--version", NULL}, "", "", &version));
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
    ktune_status status = run(words, source->file, glsl, out_code);
    blob_free(&macros);
    return status;
}
