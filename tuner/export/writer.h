/* What the parts of a header's writer share. */
#pragma once

#include "runtime/catalog.h"
#include "tuner/generate/emit.h"

typedef struct writer {
    const char *prefix;
    FILE *stream;
    emitter code;         /* its functions go before the stream's text */
    size_t most_options;  /* the bytes that a launch's options may take */
    const char *name;     /* of the kernel being written, with the prefix */
    const char *embeds;   /* a list of the backends that get portable kernels' code, or NULL */
    const char *embedded; /* the names of the arrays that hold it, with spaces between */
} writer;

/* Gives the prefix to ktune's own text: for `$`, and before each name that begins with kt_. */
const char *prefixed(const writer *writer, const char *text);

/* The format is ktune's own text, and the arguments may be the user's. */
PRINTF_LIKE(2) void put(writer *writer, const char *format, ...);

/* As `emit_number`, with the prefix. */
const char *number_code(writer *writer, const expr *expr);

/* Bytes as an array's initializer. */
const char *as_numbers(const char *plain);

/* A user's name as a member of a struct. */
const char *member_name(const char *name);

/* In config.c. Writes its functions, and gives the kt_code of them. */
ktune_status put_config(writer *writer, const catalog_kernel *owner, const entrant *entrant,
                        size_t index, const char **out_functions);

/* In config.c. Each adds to the options of the header's `launch`, and gives the most bytes that
 * that takes. */
size_t put_option_text(writer *writer, const char *text);
size_t put_define(writer *writer, const expr *expr, const char *sample);

/* In embed.c. Gives a portable launch its code, and adds to `*length` the bytes of its options. */
ktune_status put_embedded(writer *writer, const variant *variant, const launch_spec *launch,
                          program_source *source, size_t *length);

/* In structs.c. Writes NAME_sizes and NAME_config. */
void put_structs(writer *writer, const kernel *kernel);
value_kind param_kind(const kernel *kernel, const char *name);

/* In selector.c. Writes all that a user's kernel needs. */
ktune_status put_selector(writer *writer, const catalog_kernel *owner);
