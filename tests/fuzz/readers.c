/* libFuzzer's entry. The build sets READER to one of the functions here. */
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parse.h"
#include "tuner/manifest/profile.h"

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
