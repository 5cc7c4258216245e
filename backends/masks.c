#include "backends/masks.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "backends/cuda/driver.h"
#include "backends/support/text.h"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

/* A vendor's cards, in the order in which a mask numbers them. */
typedef struct cards {
    size_t count;
    struct card {
        char pci_address[MAX_SHORT_NAME];
        char id[MAX_NAME]; /* GPU-..., of which a mask may give the start */
    } items[MAX_BACKEND_TARGETS];
} cards;

static int by_address(const void *a, const void *b)
{
    return strcmp(((const struct card *)a)->pci_address, ((const struct card *)b)->pci_address);
}

/* Where the vendor's own driver is absent, and so has hidden none of these. */
static void list_targets(const target_list *targets, uint32_t vendor_id, cards *out_cards)
{
    for (const target *target = targets->items; target < targets->items + targets->count;
         target++) {
        if (!target->is_gpu || target->vendor_id != vendor_id)
            continue;
        struct card *card = &out_cards->items[out_cards->count++];
        SET_TEXT(card->pci_address, "%s", target->pci_address);
        SET_TEXT(card->id, "GPU");
        for (int i = 0; i < UUID_SIZE; i++)
            text_append(card->id, sizeof card->id, "%s%02x",
                        i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", target->uuid[i]);
    }
    qsort(out_cards->items, out_cards->count, sizeof *out_cards->items, by_address);
}

/* ROCm counts the kernel's compute nodes that are GPUs, and that the process may open. */
static bool read_rocm_node(const char *node, struct card *out_card)
{
    char path[PATH_MAX], key[64], digits[32];
    uint64_t location = 0, domain = 0, minor = 0, id = 0;
    SET_TEXT(path, KFD_NODES "/%s/properties", node);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (fscanf(file, "%63s %31s", key, digits) == 2) {
        uint64_t number = strtoull(digits, NULL, 10);
        location = strcmp(key, "location_id") ? location : number;
        domain = strcmp(key, "domain") ? domain : number;
        minor = strcmp(key, "drm_render_minor") ? minor : number;
        id = strcmp(key, "unique_id") ? id : number;
    }
    fclose(file);
    target place;
    target_set_pci_address(&place, (uint32_t)domain, location >> 8 & 0xFF, location >> 3 & 0x1F);
    SET_TEXT(out_card->pci_address, "%s", place.pci_address);
    SET_TEXT(out_card->id, "GPU-%016" PRIx64, id);
    SET_TEXT(path, "/dev/dri/renderD%" PRIu64, minor);
    return access(path, R_OK | W_OK) == 0;
}

static void list_rocm(cards *out_cards)
{
    struct dirent **nodes = NULL;
    int count = scandir(KFD_NODES, &nodes, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (out_cards->count < MAX_BACKEND_TARGETS)
            out_cards->count +=
                read_rocm_node(nodes[i]->d_name, &out_cards->items[out_cards->count]);
        free(nodes[i]);
    }
    free(nodes);
}

static size_t find_named(const cards *cards, const char *word, size_t length)
{
    char *end;
    size_t index = strtoul(word, &end, 10);
    if (end != word)
        return index;
    for (index = 0; index < cards->count; index++)
        if (length > strlen("GPU-") && strncasecmp(cards->items[index].id, word, length) == 0)
            break;
    return index;
}

/* A mask ends at its first word that names no card. */
static void narrow(cards *cards, const char *variable)
{
    const char *word = getenv(variable);
    if (!word)
        return;
    const struct cards all = *cards;
    for (cards->count = 0; cards->count < all.count; word += *word == ',') {
        size_t length = strcspn(word, ","), index = find_named(&all, word, length);
        if (index >= all.count)
            return;
        cards->items[cards->count++] = all.items[index];
        word += length;
    }
}

static bool has_card(const cards *cards, const target *target)
{
    for (size_t i = 0; i < cards->count; i++)
        if (strcmp(cards->items[i].pci_address, target->pci_address) == 0)
            return true;
    return false;
}

/* CUDA numbers cards by their speed, so only its driver can say which are meant. */
static bool nvidia_shows(const target_list *targets, const target *target)
{
    cards cards = {0};
    if (!getenv("CUDA_VISIBLE_DEVICES"))
        return true;
    if (cuda_load_driver() != KTUNE_NOT_FOUND)
        return cuda_lists(target);
    list_targets(targets, VENDOR_NVIDIA, &cards);
    narrow(&cards, "CUDA_VISIBLE_DEVICES");
    return has_card(&cards, target);
}

/* The second mask counts within what the first leaves, and has three names. */
static bool amd_shows(const target_list *targets, const target *target)
{
    const char *second = getenv("HIP_VISIBLE_DEVICES")    ? "HIP_VISIBLE_DEVICES"
                         : getenv("CUDA_VISIBLE_DEVICES") ? "CUDA_VISIBLE_DEVICES"
                                                          : "GPU_DEVICE_ORDINAL";
    cards cards = {0};
    if (!getenv("ROCR_VISIBLE_DEVICES") && !getenv(second))
        return true;
    list_rocm(&cards);
    if (cards.count == 0)
        list_targets(targets, VENDOR_AMD, &cards);
    narrow(&cards, "ROCR_VISIBLE_DEVICES");
    narrow(&cards, second);
    return has_card(&cards, target);
}

void masks_apply(target_list *targets)
{
    bool shown[MAX_BACKEND_TARGETS];
    size_t kept = 0;
    for (size_t i = 0; i < targets->count; i++) {
        const target *target = &targets->items[i];
        uint32_t vendor_id = target->is_gpu ? target->vendor_id : 0;
        shown[i] = vendor_id == VENDOR_NVIDIA
                       ? nvidia_shows(targets, target)
                       : vendor_id != VENDOR_AMD || amd_shows(targets, target);
    }
    for (size_t i = 0; i < targets->count; i++)
        if (shown[i])
            targets->items[kept++] = targets->items[i];
    if (kept == 0 && targets->count > 0)
        SET_TEXT(targets->complaint, "a variable such as CUDA_VISIBLE_DEVICES hides its GPUs");
    targets->count = kept;
}
