/* libFuzzer's entry. The build sets READER to one of the functions here. */
#include "kernels/engine/call.h"
#include "kernels/engine/pairs.h"
#include "runtime/selection.h"
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parse.h"
#include "tuner/manifest/profile.h"
#include "tuner/manifest/values.h"

#define INPUT "/nowhere/input"

void read_as_expression(void *text)
{
    size_t count;
    parse_values(&(node){.text = text, .where = INPUT}, &count);
}

void read_as_manifest(void *text)
{
    (void)text;
    manifest_read(document_read(NULL, INPUT), false);
}

void read_as_profile(void *text)
{
    (void)text;
    profile_read(document_read(NULL, INPUT), false, NULL);
}

static ktune_status describe(void *state, candidate *candidate)
{
    static call call;
    static program_source source;
    (void)state;
    TRY(call_evaluate(candidate, &call));
    return describe_program(candidate, candidate->variant->launches, call.grids, &source);
}

/* As far as a library goes before it compiles. */
void read_as_table(void *text)
{
    target target = {.backend = "opencl",
                     .model = "Sample GPU",
                     .limits = {4, 32, 256, 256, 256, 64, 65535, 65535, 65535, 0, 16384, GIB, GIB}};
    table table;
    catalog catalog = {0};
    bool whole = table_parse(INPUT, text, &table) == KTUNE_OK &&
                 catalog_build(&table, &target, (const kernel *[]){NULL}, &catalog) == KTUNE_OK;
    for (size_t i = 0; whole && i < catalog.kernel_count; i++) {
        shape shape = {{100, 3, 4096}};
        choice choice;
        if (shape_complete(catalog.kernels[i].kernel, &shape) == KTUNE_OK)
            selection_choose(&(question){&catalog.kernels[i], &target, &shape, NULL, describe},
                             &choice);
    }
    catalog_free(&catalog);
    table_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const neighbours[] = {"blur.comp", "gemv.cl", "stencil.cu", "reference.c",
                                             "shapes.csv"};
    static const char contents[] = "m,n,k\n1,2,3\n";
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        input_add(input_path(INPUT, neighbours[i]), contents, sizeof contents - 1);
    input_add(INPUT, data, size);
    input_try(READER, keep_copy(data, size));
    input_forget();
    return 0;
}
