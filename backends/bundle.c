#include "backends/bundle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"

/* A device keeps these, whatever its flavor: a program that was made without one still runs. */
enum { WIDE_TYPES = FEATURE_BIT(FEATURE_F64) | FEATURE_BIT(FEATURE_I64) };

static _Thread_local blob offered;

static const bundle_header *header_of(blob bundle)
{
    return (const void *)bundle.data;
}

static const bundle_flavor *flavors_of(blob bundle)
{
    return (const void *)(header_of(bundle) + 1);
}

static const bundle_entry *entries_of(blob bundle)
{
    return (const void *)(flavors_of(bundle) + header_of(bundle)->flavor_count);
}

uint64_t bundle_checksum(blob file)
{
    size_t start = offsetof(bundle_header, version);
    return hash_bytes(0, file.data + start, file.size - start);
}

static bool is_whole(blob bundle)
{
    const bundle_header *header = header_of(bundle);
    if (bundle.size < sizeof *header || header->checksum != bundle_checksum(bundle) ||
        bundle.size < sizeof *header + header->flavor_count * sizeof(bundle_flavor) +
                          header->entry_count * sizeof(bundle_entry))
        return false;
    for (size_t i = 0; i < header->entry_count; i++) {
        const bundle_entry *entry = &entries_of(bundle)[i];
        if (entry->offset > bundle.size || entry->size > bundle.size - entry->offset)
            return false;
    }
    return true;
}

static ktune_status check_file(const char *path, blob bundle)
{
    if (strncmp(bundle.data, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0)
        return fail(KTUNE_INVALID, "%s is not a bundle that ktune %s can read", path,
                    KTUNE_VERSION);
    if (!is_whole(bundle))
        return fail(KTUNE_INVALID, "the bundle %s is damaged or cut short", path);
    if (strncmp(header_of(bundle)->version, KTUNE_VERSION, MAX_SHORT_NAME) != 0)
        return fail(KTUNE_INVALID,
                    "the bundle %s is of ktune %.*s, and this is %s; export it again", path,
                    MAX_SHORT_NAME, header_of(bundle)->version, KTUNE_VERSION);
    return KTUNE_OK;
}

ktune_status bundle_read(const char *path, blob *out_bundle)
{
    TRY(file_read(path, 2 * GIB, out_bundle));
    ktune_status status = check_file(path, *out_bundle);
    if (status != KTUNE_OK)
        blob_free(out_bundle);
    return status;
}

void bundle_offer(blob bundle)
{
    offered = bundle;
}

/* The offered bundle's next flavor for the backend and the architecture, or NULL. */
static const bundle_flavor *next_flavor(const char *backend, const target *target, size_t *index)
{
    while (offered.data && *index < header_of(offered)->flavor_count) {
        const bundle_flavor *flavor = &flavors_of(offered)[(*index)++];
        if (!strncmp(flavor->backend, backend, MAX_SHORT_NAME) &&
            (!flavor->architecture[0] ||
             !strncmp(flavor->architecture, target->architecture, MAX_SHORT_NAME)))
            return flavor;
    }
    return NULL;
}

bool bundle_covers(const char *backend, const target *target)
{
    return next_flavor(backend, target, &(size_t){0});
}

static bool suits(const bundle_flavor *flavor, const target *target)
{
    for (size_t i = 0; i < COUNT_OF(flavor->matrix_sides); i++)
        if (flavor->matrix_sides[i] &&
            flavor->matrix_sides[i] != target->limits[LIMIT_MATRIX_M + i])
            return false;
    return !(flavor->features & ~target->features);
}

void bundle_adopt(context *context)
{
    target *target = &context->target;
    const bundle_flavor *flavor;
    for (size_t index = 0; (flavor = next_flavor(target->backend, target, &index));) {
        if (!suits(flavor, target) ||
            (context->backend->adopt && !context->backend->adopt(context, flavor)))
            continue;
        target->features &= flavor->features | WIDE_TYPES;
        for (size_t i = 0; i < COUNT_OF(flavor->matrix_sides); i++)
            target->limits[LIMIT_MATRIX_M + i] = flavor->matrix_sides[i];
        /* The disk cache goes by this name. */
        SET_TEXT(target->compiler, "bundle %016" PRIx64,
                 hash_bytes(header_of(offered)->checksum, flavor, sizeof *flavor));
        context->bundle = offered;
        return;
    }
}

ktune_status bundle_key(const context *context, const program_source *source, uint64_t *out_key)
{
    blob text;
    TRY(context->backend->expand(context, source, &text));
    uint64_t key = hash_text(hash_bytes(0, text.data, text.size), source->entry);
    blob_free(&text);
    for (size_t i = 0; i < source->option_count; i++)
        key = hash_text(key, source->options[i]);
    for (size_t i = 0; i < source->constant_count; i++)
        key = hash_number(key, (uint64_t)source->constants[i].id);
    /* Only a backend that adopts flavors has code for any architecture. */
    *out_key = hash_text(hash_text(key, context->backend->name),
                         context->backend->adopt ? "" : context->target.architecture);
    return KTUNE_OK;
}

/* Tries the device with each subset of its wide types. */
static ktune_status find_entry(const context *real, const program_source *source,
                               const bundle_entry **out_entry)
{
    context *narrowed = malloc(real->backend->context_size);
    if (!narrowed)
        return out_of_memory();
    memcpy(narrowed, real, real->backend->context_size);
    uint32_t wide = real->target.features & WIDE_TYPES, kept = 0;
    ktune_status status;
    do {
        uint64_t key = 0;
        narrowed->target.features = (real->target.features & ~wide) | kept;
        status = bundle_key(narrowed, source, &key);
        *out_entry = bsearch(&key, entries_of(real->bundle), header_of(real->bundle)->entry_count,
                             sizeof **out_entry, by_first_u64);
        kept = (kept - wide) & wide;
    } while (status == KTUNE_OK && !*out_entry && kept != 0);
    free(narrowed);
    return status;
}

ktune_status bundle_translate(const context *context, const program_source *source, blob *out_code)
{
    blob bundle = context->bundle;
    const bundle_entry *entry;
    if (!bundle.data)
        return context->backend->translate(context, source, out_code);
    TRY(find_entry(context, source, &entry));
    if (entry) {
        TRY(blob_allocate(entry->size, out_code));
        memcpy(out_code->data, bundle.data + entry->offset, entry->size);
        return KTUNE_OK;
    }
    ktune_status status = context->backend->translate(context, source, out_code);
    if (status == KTUNE_OK || status == KTUNE_OVER_LIMIT || status == KTUNE_OUT_OF_MEMORY)
        return status;
    char reason[MAX_MESSAGE];
    SET_TEXT(reason, "%s", ktune_last_error());
    return fail(KTUNE_COMPILE_FAILED,
                "the bundle lacks this form of %s, and it can't be compiled: %s", source->file,
                reason);
}
