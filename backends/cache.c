#include "backends/cache.h"

#include <stdlib.h>

#include "backends/disk_cache.h"
#include "backends/support/hash.h"

static uint64_t hash_signature(uint64_t hash, const program_source *source)
{
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        int64_t facts[] = {arg->kind, arg->type, arg->lanes, arg->writable, arg->set, arg->binding};
        hash = hash_bytes(hash_text(hash, arg->name), facts, sizeof facts);
    }
    for (size_t i = 0; i < source->array_count; i++) {
        const program_array *array = &source->arrays[i];
        uint64_t facts[] = {array->type, array->lanes, array->count};
        hash = hash_bytes(hash_text(hash, array->name), facts, sizeof facts);
    }
    return hash_bytes(hash, source->workgroup, sizeof source->workgroup);
}

uint64_t program_key(const target *target, const program_source *source)
{
    const char *const texts[] = {KTUNE_VERSION,    target->backend, target->name,  target->driver,
                                 target->compiler, source->file,    source->entry, source->helpers};
    uint64_t hash =
        hash_number(hash_number(target->prelude_hash, target->features), source->language);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    for (size_t i = 0; i < source->option_count; i++)
        hash = hash_text(hash, source->options[i]);
    for (size_t i = 0; i < source->constant_count; i++) {
        const program_constant *constant = &source->constants[i];
        hash = hash_text(hash_text(hash, constant->name), constant->text);
        hash = hash_number(hash, (uint64_t)constant->id);
    }
    return hash_signature(hash_bytes(hash, source->text, source->text_size), source);
}

static ktune_status get_binary(context *context, const program_source *source, uint64_t key,
                               blob *out_binary)
{
    *out_binary = (blob){0};
    if (source->function)
        return KTUNE_OK;
    key = disk_cache_key(&context->target, source, key);
    if (disk_cache_read(key, out_binary))
        return KTUNE_OK;
    TRY(context->backend->compile(context, source, out_binary));
    disk_cache_write(key, *out_binary);
    return KTUNE_OK;
}

ktune_status program_precompile(context *context, const program_source *source)
{
    blob binary;
    TRY(get_binary(context, source, program_key(&context->target, source), &binary));
    blob_free(&binary);
    return KTUNE_OK;
}

void program_cache_init(program_cache *cache, context *context)
{
    *cache = (program_cache){.context = context, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void program_cache_clear(program_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        cache->context->backend->unload(cache->context, cache->loaded[i].program);
    free(cache->loaded);
    cache->loaded = NULL;
    cache->count = 0;
}

static ktune_status find_or_load(program_cache *cache, const program_source *source, uint64_t key,
                                 program **out_program)
{
    for (size_t i = 0; i < cache->count; i++) {
        if (cache->loaded[i].key == key) {
            *out_program = cache->loaded[i].program;
            return KTUNE_OK;
        }
    }
    loaded_program *grown = reallocarray(cache->loaded, cache->count + 1, sizeof *grown);
    if (!grown)
        return out_of_memory();
    cache->loaded = grown;

    blob binary;
    TRY(get_binary(cache->context, source, key, &binary));
    ktune_status status =
        cache->context->backend->load(cache->context, source, binary, out_program);
    blob_free(&binary);
    if (status == KTUNE_OK)
        grown[cache->count++] = (loaded_program){key, *out_program};
    return status;
}

ktune_status program_cache_get(program_cache *cache, const program_source *source,
                               program **out_program)
{
    if (context_is_orphaned(cache->context))
        return orphan_error(cache->context->backend);
    uint64_t key = program_key(&cache->context->target, source);
    pthread_mutex_lock(&cache->mutex);
    ktune_status status = find_or_load(cache, source, key, out_program);
    pthread_mutex_unlock(&cache->mutex);
    return status;
}
