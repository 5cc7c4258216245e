#include <stdint.h>

void histogram_reference(uint32_t n, const uint8_t *data, uint32_t *counts)
{
    for (uint32_t i = 0; i < n; i++)
        counts[data[i]]++;
}
