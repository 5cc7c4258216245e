/* A driver runs machine code from any NVRTC up to its own major version, on a card of the same
 * major architecture and no older. It takes PTX for any older architecture, but only up to its own
 * minor version. */
#include "backends/cuda/nvrtc.h"

#include <pthread.h>
#include <string.h>

#include "backends/support/library.h"
#include "backends/support/numbers.h"
#include "backends/support/text.h"

enum { MOST_ARCHITECTURES = 64 };

static const char *const files[][2] = {{"libnvrtc.so"},
                                       {"libnvrtc.so.13"},
                                       {"libnvrtc.so.12"},
                                       {"libnvrtc.so.11.2"},
                                       {"/usr/local/cuda/lib64/libnvrtc.so"}};

static ktune_status load(size_t index, const nvrtc **out_nvrtc)
{
    static nvrtc functions[COUNT_OF(files)];
    static bool is_loaded[COUNT_OF(files)];
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    nvrtc *own = &functions[index];
#define SHARED(name, parameters) {"nvrtc" #name, &own->rtc.name, false},
#define OWN(name, parameters) {"nvrtc" #name, &own->name, false},
    const library_symbol symbols[] = {{"nvrtcGetCUBINSize", &own->rtc.GetCodeSize, false},
                                      {"nvrtcGetCUBIN", &own->rtc.GetCode, false},
                                      RTC_FUNCTIONS(SHARED) NVRTC_FUNCTIONS(OWN)};
    pthread_mutex_lock(&mutex);
    library compiler = {files[index], symbols, COUNT_OF(symbols), is_loaded[index]};
    ktune_status status = library_load(&compiler);
    is_loaded[index] = compiler.loaded;
    pthread_mutex_unlock(&mutex);
    *out_nvrtc = own;
    return status;
}

/* The newest architecture that it knows and the card can run, or 0. */
static int nearest_architecture(const nvrtc *nvrtc, int card)
{
    int count = 0, known[MOST_ARCHITECTURES], nearest = 0;
    if (nvrtc->GetNumSupportedArchs(&count) != 0 || count > MOST_ARCHITECTURES ||
        nvrtc->GetSupportedArchs(known) != 0)
        return 0;
    for (int i = 0; i < count; i++)
        nearest = known[i] <= card && known[i] > nearest ? known[i] : nearest;
    return nearest;
}

/* Says why it does not suit, or gives NULL. */
static const char *consider(const nvrtc *nvrtc, int card, int driver, nvrtc_choice *out_choice)
{
    int major = 0, minor = 0, architecture = nearest_architecture(nvrtc, card);
    nvrtc->rtc.Version(&major, &minor);
    *out_choice = (nvrtc_choice){nvrtc, 1000 * major + 10 * minor, architecture,
                                 architecture / 10 != card / 10};
    if (architecture == 0)
        return "has dropped this card";
    if (driver && (out_choice->makes_ptx ? out_choice->version > driver : major > driver / 1000))
        return "is newer than the driver";
    return NULL;
}

/* Hopper's own instructions came with version 12. */
static int merit(const nvrtc_choice *choice)
{
    return 2 * choice->architecture + (choice->architecture == 90 && choice->version >= 12000);
}

ktune_status nvrtc_choose(int card, int driver, nvrtc_choice *out_choice)
{
    char reasons[MAX_MESSAGE / 2] = "", reason[64];
    *out_choice = (nvrtc_choice){0};
    for (size_t i = 0; i < COUNT_OF(files) && merit(out_choice) < 2 * card + (card == 90); i++) {
        const nvrtc *nvrtc;
        nvrtc_choice next;
        if (load(i, &nvrtc) != KTUNE_OK)
            continue;
        const char *fault = consider(nvrtc, card, driver, &next);
        if (!fault) {
            *out_choice = merit(&next) > merit(out_choice) ? next : *out_choice;
            continue;
        }
        SET_TEXT(reason, "; %d.%d %s", next.version / 1000, next.version % 1000 / 10, fault);
        if (!strstr(reasons, reason))
            text_append(reasons, sizeof reasons, "%s", reason);
    }
    if (out_choice->nvrtc)
        return KTUNE_OK;
    return fail(KTUNE_NOT_FOUND, "found no NVRTC for sm_%d and a driver of CUDA %d.%d%s", card,
                driver / 1000, driver % 1000 / 10,
                reasons[0] ? reasons : "; put libnvrtc.so on the library path");
}
