#include "backends/support/library.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <string.h>

void *library_open(const char *file)
{
    femode_t mode;
    fegetmode(&mode);
    void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    fesetmode(&mode);
    return handle;
}

static ktune_status open_and_bind(const library *library)
{
    void *handle = NULL;
    const char *const *file = library->files;
    for (; *file && !(handle = library_open(*file)); file++)
        if (file == library->files)
            set_error("%s", dlerror());
    if (!handle)
        return KTUNE_NOT_FOUND;

    for (size_t i = 0; i < library->symbol_count; i++) {
        const library_symbol *symbol = &library->symbols[i];
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->optional)
            return fail(KTUNE_NOT_FOUND, "%s has no %s", *file, symbol->name);
        memcpy(symbol->slot, &address, sizeof address);
    }
    return KTUNE_OK;
}

ktune_status library_load(library *library)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    ktune_status status = library->loaded ? KTUNE_OK : open_and_bind(library);
    if (status == KTUNE_OK && !library->loaded)
        library->loaded = true;
    pthread_mutex_unlock(&mutex);
    return status;
}
