#include "backends/support/compiler.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "backends/support/numbers.h"

enum { STREAM_COUNT = 3, SHELL_FOUND_NO_COMMAND = 127 };

bool is_signal_from_outside(int signal)
{
    return signal != SIGSEGV && signal != SIGBUS && signal != SIGILL && signal != SIGFPE &&
           signal != SIGABRT && signal != SIGTRAP && signal != SIGSYS;
}

static ktune_status start(const char *const *words, const int streams[STREAM_COUNT],
                          pid_t *out_child)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return out_of_memory();
    int error = 0;
    for (int i = 0; i < STREAM_COUNT && !error; i++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!error)
        error = posix_spawnp(out_child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? fail(KTUNE_NOT_FOUND, "cannot run %s: %s", words[0], strerror(error)) : KTUNE_OK;
}

/* A host that ignores SIGCHLD leaves no exit status, so having no output is a failure too. */
static ktune_status finish(pid_t child, const int streams[STREAM_COUNT], blob *out_output)
{
    int ending = 0;
    while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
    }
    if (ending == 0 && lseek(streams[STDOUT_FILENO], 0, SEEK_END) > 0)
        return descriptor_read(streams[STDOUT_FILENO], GIB, out_output);
    blob log;
    bool is_stopped = WIFSIGNALED(ending) && is_signal_from_outside(WTERMSIG(ending));
    TRY(descriptor_read(streams[STDERR_FILENO], GIB, &log));
    set_error("%s%s", log.data,
              is_stopped            ? "the compiler was stopped from outside"
              : WIFSIGNALED(ending) ? "the compiler was killed by a signal"
              : log.size            ? ""
                                    : "the compiler failed without a message");
    blob_free(&log);
    if (is_stopped)
        return KTUNE_IO_ERROR;
    return WIFEXITED(ending) && WEXITSTATUS(ending) == SHELL_FOUND_NO_COMMAND
               ? KTUNE_NOT_FOUND
               : KTUNE_COMPILE_FAILED;
}

/* The child's standard streams are files in memory, which unlike pipes never fill up. */
ktune_status compiler_run(const char *const *words, const char *input, blob *out_output)
{
    int streams[STREAM_COUNT] = {-1, -1, -1};
    pid_t child;
    ktune_status status = KTUNE_OK;
    for (int i = 0; i < STREAM_COUNT && status == KTUNE_OK; i++)
        status = memory_file_create(input, i == STDIN_FILENO ? strlen(input) : 0, &streams[i]);
    if (status == KTUNE_OK)
        status = start(words, streams, &child);
    if (status == KTUNE_OK)
        status = finish(child, streams, out_output);
    for (int i = 0; i < STREAM_COUNT && streams[i] >= 0; i++)
        close(streams[i]);
    return status;
}
