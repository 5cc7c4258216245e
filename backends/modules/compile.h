/* Compiles with NVRTC or hiprtc, neither of which needs a GPU. A binary is the compiler's code,
 * then the kernel's mangled name between two zeros. */
#pragma once

#include "backends/backend.h"

enum { TENSOR_MAP_BYTES = 128 };

/* Their names follow `nvrtc` or `hiprtc`. */
#define RTC_FUNCTIONS(X)                                                                    \
    X(Version, (int *major, int *minor))                                                    \
    X(CreateProgram, (void **program, const char *text, const char *name, int header_count, \
                      const char *const *headers, const char *const *header_names))         \
    X(DestroyProgram, (void **program))                                                     \
    X(AddNameExpression, (void *program, const char *expression))                           \
    X(CompileProgram, (void *program, int option_count, const char *const *options))        \
    X(GetLoweredName, (void *program, const char *expression, const char **name))           \
    X(GetProgramLogSize, (void *program, size_t *size))                                     \
    X(GetProgramLog, (void *program, char *log))

#define X(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
typedef struct rtc {
    RTC_FUNCTIONS(X)
    int (*GetCodeSize)(void *program, size_t *size);
    int (*GetCode)(void *program, char *code);
} rtc;
#undef X

/* Names the compiler and the prelude in the target. */
void module_describe_compiler(const char *compiler, target *target);
ktune_status module_expand(const context *context, const program_source *source, blob *out_text);
/* `options` end in NULL, and come before the source's own. */
ktune_status module_compile(const rtc *rtc, const context *context, const program_source *source,
                            const char *const *options, blob *out_binary);

/* The bytes that a portable kernel's arrays take as dynamic shared memory; 0 if they fit in the
 * static kind. */
uint32_t module_array_dynamic_bytes(const program_source *source);
/* Of the kernel's parameter that begins with the first of `count` arguments. */
size_t parameter_bytes(const program_arg *args, size_t count);
