/* A kernel's structs in a header. They have members for every variant, whichever were tuned. */
#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "tuner/export/header.h"
#include "tuner/export/writer.h"
#include "tuner/manifest/input.h"

/* Words of C and C++, and macros of their headers, that a kernel's author might well use. */
#define RESERVED                                                                                   \
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "     \
    "complex concept const const_cast consteval constexpr constinit continue decltype default "    \
    "delete do double dynamic_cast else enum errno explicit export extern false float for friend " \
    "goto if inline int int32_t int64_t linux long mutable namespace new noexcept not not_eq "     \
    "nullptr operator or or_eq private protected public register reinterpret_cast requires "       \
    "restrict return short signed size_t sizeof static static_assert static_cast stderr stdin "    \
    "stdout struct switch template this thread_local throw true try typedef typeid typename "      \
    "typeof uint32_t uint64_t union unix unsigned using virtual void volatile wchar_t while xor "  \
    "xor_eq BUFSIZ EOF FILENAME_MAX I NULL SEEK_CUR SEEK_END SEEK_SET SIZE_MAX TMP_MAX"

const char *member_name(const char *name)
{
    const char *plain = as_identifier(keep_format("x%s", name)) + 1;
    return is_one_of(plain, RESERVED) ? keep_format("%s_", plain) : plain;
}

value_kind param_kind(const kernel *kernel, const char *name)
{
    value_kind kind = VALUE_INTEGER;
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++)
        for (size_t p = 0; p < variant->param_count; p++)
            for (size_t i = 0;
                 !strcmp(variant->params[p].name, name) && i < variant->params[p].value_count; i++)
                kind = (value_kind)max_u64(kind, variant->params[p].values[i].kind);
    return kind;
}

typedef struct members {
    writer *writer;
    const char *written;
} members;

static void put_member(members *members, const char *type, const char *name)
{
    name = member_name(name);
    if (!is_one_of(name, members->written))
        put(members->writer, "        %s%s;\n", type, name);
    members->written = keep_format("%s %s", name, members->written);
}

static members begin_group(writer *writer)
{
    put(writer, "    struct {\n");
    return (members){writer, ""};
}

static void end_group(members *members, const char *name, const char *comment)
{
    put(members->writer, "%s    } %s;%s\n", members->written[0] ? "" : "        char none;\n", name,
        comment);
}

static void put_params(writer *writer, const kernel *kernel)
{
    static const char *const types[] = {
        [VALUE_INTEGER] = "int64_t ", [VALUE_REAL] = "double ", [VALUE_TEXT] = "const char *"};
    members params = begin_group(writer);
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++)
        for (size_t i = 0; i < variant->param_count; i++)
            put_member(&params, types[param_kind(kernel, variant->params[i].name)],
                       variant->params[i].name);
    end_group(&params, "params", "");
}

static void put_args(writer *writer, const kernel *kernel, bool scalars)
{
    members args = begin_group(writer);
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++) {
        for (size_t i = 0; i < variant->arg_count; i++) {
            const program_arg *arg = &variant->args[i]->declared;
            if ((arg->kind == ARG_SCALAR) == scalars && (!scalars || arg->lanes == 1))
                put_member(&args,
                           !scalars                    ? "size_t "
                           : dtype_is_float(arg->type) ? "double "
                                                       : "int64_t ",
                           arg->name);
        }
    }
    end_group(&args, scalars ? "values" : "bytes",
              scalars ? " /* of the scalar arguments, as the manifest gives them */"
                      : " /* of the buffers, workspaces and __local arguments */");
}

void put_structs(writer *writer, const kernel *kernel)
{
    size_t launches = 1;
    put(writer,
        "\n/* Of a size with a default, 0 means that, and -1 means 0. */\ntypedef struct %s_sizes "
        "{\n",
        writer->name);
    for (size_t i = 0; i < kernel->size_count; i++)
        put(writer, "    int64_t %s;\n", member_name(kernel->sizes[i].name));
    put(writer, "%s} %s_sizes;\n\n", kernel->size_count ? "" : "    char none;\n", writer->name);
    put(writer, "typedef struct %s_config {\n    const char *variant, *tier;\n", writer->name);
    put_params(writer, kernel);
    put_args(writer, kernel, true);
    put_args(writer, kernel, false);
    for (size_t i = 0; i < kernel->variant_count; i++)
        launches = max_u64(launches, kernel->variants[i].launch_count);
    put(writer,
        "    size_t repeat; /* how often the launches run */\n    size_t launch_count;\n    "
        "$_kernel_launch launches[%zu];\n} %s_config;\n",
        launches, writer->name);
}
