/* Stands for libcuda.so.1, with cards that have an architecture's limits and run no kernel.
 *
 * FAKE_CUDA_CARDS lists their architectures, as "86,120", and FAKE_CUDA_DRIVER gives the driver's
 * version, as 12040. A card's PCI bus is its place in that list. CUDA_VISIBLE_DEVICES may be empty,
 * or one index. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/target.h"

#pragma GCC visibility push(default)

enum { MOST_CARDS = 8, ERROR_NO_DEVICE = 100 };
static int architectures[MOST_CARDS], first, count;

static int number_in(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

int cuInit(void)
{
    const char *mask = getenv("CUDA_VISIBLE_DEVICES");
    char *rest = getenv("FAKE_CUDA_CARDS");
    for (count = 0; rest && *rest && count < MOST_CARDS; rest += *rest == ',')
        architectures[count++] = (int)strtol(rest, &rest, 10);
    first = number_in(mask);
    count = !mask ? count : mask[0] && first < count;
    return count ? 0 : ERROR_NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = getenv("FAKE_CUDA_DRIVER") ? number_in(getenv("FAKE_CUDA_DRIVER")) : 99000;
    return 0;
}

int cuDeviceGetCount(int *out_count)
{
    *out_count = count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int capacity, int device)
{
    snprintf(name, (size_t)capacity, "Fake sm_%d", architectures[first + device]);
    return 0;
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device)
{
    memset(uuid, 1 + first + device, UUID_SIZE);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *bytes)
{
    *bytes = (size_t)16 << 30;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    int own = architectures[first + device];
    int shared_kib = own == 90 || own == 100 ? 227
                     : own == 80             ? 163
                     : own >= 86             ? 99
                     : own == 70             ? 96
                                             : 64;
    const int values[100] = {[1] = 1024,
                             1024,
                             1024,
                             64,
                             INT32_MAX,
                             65535,
                             65535,
                             [10] = 32,
                             [16] = own == 90 ? 132 : 48,
                             [33] = first + device,
                             [38] = 4 << 20,
                             [75] = own / 10,
                             own % 10,
                             [97] = shared_kib << 10};
    *value = attribute < 100 ? values[attribute] : 0;
    return 0;
}
