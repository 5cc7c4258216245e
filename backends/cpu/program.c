#include "backends/cpu/program.h"

#include <dlfcn.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/support/compiler.h"
#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "backends/support/library.h"

enum { SHELL_WORDS = 4 };

typedef struct cpu_program {
    host_function *built_in;
    void (*entry)(void **args);
    size_t arg_count;
    bool is_scalar[MAX_ARGS];
    uint64_t binary_hash; /* 0 unless its object may be used again */
    struct cpu_program *next;
} cpu_program;

/* Programs that were unloaded, whose objects the next load of the same binary takes over. */
static cpu_program *idle;
static pthread_mutex_t idle_mutex = PTHREAD_MUTEX_INITIALIZER;

/* The compiler is known by its file's real name and size: running it would slow every open. */
void cpu_describe_compiler(target *target)
{
    const char *command = secure_getenv("CC"), *folders = secure_getenv("PATH");
    command = command && *command ? command : "cc";
    SET_TEXT(target->compiler, "%s", command);
    for (const char *folder = folders ? folders : "", *end; *folder; folder = end + (*end != 0)) {
        end = strchrnul(folder, ':');
        char path[PATH_MAX], real[PATH_MAX];
        struct stat facts;
        SET_TEXT(path, "%.*s/%s", command[0] == '/' ? 0 : (int)(end - folder), folder, command);
        if (realpath(path, real) && stat(real, &facts) == 0) {
            SET_TEXT(target->compiler, "%s, %lld bytes", basename(real), (long long)facts.st_size);
            return;
        }
    }
}

/* C++ converts no void * by itself. */
static const char cpp_opening[] = "struct kt_pointer { void *to; template <class T> operator T *() "
                                  "const { return (T *)to; } };\nextern \"C\" ";

static void print_call(FILE *stream, const program_source *source)
{
    bool is_cpp = file_is_cpp(source->file);
    fprintf(stream, "%svoid " PORTABLE_ENTRY "(void **ktune_args) { %s(", is_cpp ? cpp_opening : "",
            source->entry);
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        fputs(i ? ", " : "", stream);
        if (arg->opens)
            fprintf(stream, is_cpp ? "%s{" : "(%s){", arg->opens);
        if (arg->kind == ARG_SCALAR && arg->lanes == 1)
            fprintf(stream, "*(%s *)ktune_args[%zu]", dtypes[arg->type].c_name, i);
        else
            fprintf(stream, is_cpp ? "kt_pointer{ktune_args[%zu]}" : "ktune_args[%zu]", i);
        if (is_member(arg) && !(i + 1 < source->arg_count && arg[1].continues))
            fputc('}', stream);
    }
    fputs("); }\n", stream);
}

/* Adds a function that takes its arguments as an array, so that any signature can be called. */
ktune_status cpu_expand(const context *context, const program_source *source, blob *out_text)
{
    blob kernel;
    text text;
    TRY(dialect_expand(NULL, &context->target, source, &kernel));
    ktune_status status = text_begin(&text);
    if (status == KTUNE_OK) {
        fprintf(text.stream, "%s#line 1 \"the call from the manifest's args\"\n", kernel.data);
        print_call(text.stream, source);
        status = text_end(&text, out_text);
    }
    blob_free(&kernel);
    return status;
}

ktune_status cpu_compile(context *context, const program_source *source, blob *out_binary)
{
    /* The shell splits $CC into words, as make does. The options follow as its arguments. */
#define COMMAND(compiler, language)                                                              \
    "exec " compiler                                                                             \
    " -O2 -march=native -shared -fPIC -pipe -Wl,-z,defs,-Bsymbolic -o /proc/self/fd/3 " language \
    " - -x none -lm \"$@\" 3>&1 1>&2"
    const char *command = file_is_cpp(source->file)
                              ? COMMAND("${CXX:-c++}", "-x c++")
                              : COMMAND("${CC:-cc}", "-Werror=implicit-function-declaration -x c");
    const char *words[SHELL_WORDS + MAX_OPTIONS + 1] = {"/bin/sh", "-c", command, "sh"};
    for (size_t i = 0; i < source->option_count; i++)
        words[SHELL_WORDS + i] = source->options[i];
    blob code;
    TRY(cpu_expand(context, source, &code));
    ktune_status status = compiler_run(words, code.data, out_binary);
    blob_free(&code);
    return status;
}

/* The object stays loaded for good, since threads that it started, OpenMP's for one, may still be
 * running. The loader knows objects by their path, so each gets one that no other had. */
static ktune_status open_object(blob binary, cpu_program *program)
{
    static _Atomic uint32_t opened;
    int descriptor;
    TRY(memory_file_create(binary.data, binary.size, &descriptor));
    char path[MAX_NAME] = "/proc/self/fd/";
    for (uint32_t bits = ++opened; bits; bits >>= 1)
        text_append(path, sizeof path, "%s", bits & 1 ? "./" : "/");
    text_append(path, sizeof path, "%d", descriptor);
    void *library = library_open(path);
    void *entry = library ? dlsym(library, PORTABLE_ENTRY) : NULL;
    close(descriptor);
    memcpy(&program->entry, &entry, sizeof entry);
    return entry ? KTUNE_OK : fail(KTUNE_COMPILE_FAILED, "%s", dlerror());
}

static bool take_over_idle(cpu_program *program)
{
    pthread_mutex_lock(&idle_mutex);
    cpu_program **place = &idle;
    while (*place && (*place)->binary_hash != program->binary_hash)
        place = &(*place)->next;
    cpu_program *found = *place;
    if (found) {
        *place = found->next;
        program->entry = found->entry;
    }
    pthread_mutex_unlock(&idle_mutex);
    free(found);
    return program->entry;
}

ktune_status cpu_load(context *context, const program_source *source, blob binary,
                      program **out_program)
{
    cpu_program *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return out_of_memory();
    *loaded = (cpu_program){.built_in = source->function, .arg_count = source->arg_count};
    for (size_t i = 0; i < source->arg_count; i++)
        loaded->is_scalar[i] = source->args[i].kind == ARG_SCALAR;
    if (!loaded->built_in && !context->loads_afresh)
        loaded->binary_hash = hash_bytes(0, binary.data, binary.size);
    ktune_status status =
        loaded->built_in || take_over_idle(loaded) ? KTUNE_OK : open_object(binary, loaded);
    if (status == KTUNE_OK)
        *out_program = (program *)loaded;
    else
        cpu_unload(context, (program *)loaded);
    return status;
}

void cpu_unload(context *context, program *base)
{
    (void)context;
    cpu_program *program = (cpu_program *)base;
    if (!program || !program->binary_hash || !program->entry) {
        free(program);
        return;
    }
    pthread_mutex_lock(&idle_mutex);
    program->next = idle;
    idle = program;
    pthread_mutex_unlock(&idle_mutex);
}

void cpu_call(const program *base, const host_call *call)
{
    const cpu_program *program = (const cpu_program *)base;
    if (program->built_in) {
        program->built_in(call);
        return;
    }
    void *args[MAX_ARGS];
    for (size_t i = 0; i < program->arg_count; i++)
        args[i] = program->is_scalar[i] ? (void *)call->args[i].scalar
                                        : host_pointer(call->args[i].buffer);
    femode_t mode; /* a kernel may turn on flushing to zero, and leave it so */
    fegetmode(&mode);
    program->entry(args);
    fesetmode(&mode);
}
