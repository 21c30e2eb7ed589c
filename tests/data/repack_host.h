/* repack on the host, sample by sample, written apart from the kernels. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static void fill_words(uint16_t *words, size_t count)
{
    uint32_t state = 12345;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525U + 1013904223U;
        words[i] = (uint16_t)(state >> 16);
    }
}

/* The planes lie end to end in `planes`. */
static void repack_on_host(const uint16_t *words, size_t count, uint8_t *planes)
{
    memset(planes, 0, 2 * count);
    for (size_t sample = 0; sample < count; sample++)
        for (size_t channel = 0; channel < 8; channel++)
            planes[channel * (count / 4) + sample / 4] |=
                (uint8_t)((words[sample] >> (2 * channel)) % 4 << (2 * (sample % 4)));
}
