/* Prints the nanoseconds of one lookup among the shapes that it is given, and then each one's entry. */
#include "softmax_tuned.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SHAPE_LIMIT = 64, LOOKUPS = 10000000 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* Its arguments: the GPU's name and architecture, the type, and then n and cols for each shape. */
int main(int count, char **arguments)
{
    const int arch = (int)strtol(arguments[2], NULL, 10);
    const unsigned shapes = (unsigned)(count - 4) / 2;
    long long sizes[SHAPE_LIMIT][2];
    volatile int entries[SHAPE_LIMIT];
    unsigned random = 1;
    for (unsigned i = 0; i < 2 * shapes; i++)
        sizes[i / 2][i % 2] = strtoll(arguments[4 + i], NULL, 10);
    const double start_ns = now_ns();
    for (int i = 0; i < LOOKUPS; i++) {
        random = random * 1664525 + 1013904223; /* so that no branch predictor learns the order */
        const unsigned shape = (random >> 16) * shapes >> 16;
        entries[shape] =
            softmax_config_for(arguments[1], arch, sizes[shape][0], sizes[shape][1], arguments[3])->index;
    }
    printf("%.1f", (now_ns() - start_ns) / LOOKUPS);
    for (unsigned shape = 0; shape < shapes; shape++)
        printf(" %d", entries[shape]);
    return 0;
}
