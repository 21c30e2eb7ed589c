/* How the stand-in driver tells the stand-in CUPTI what a program does. */
#ifndef STANDIN_HOOK_H
#define STANDIN_HOOK_H

#include <stddef.h>

struct standin_launch {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void *stream, **parameters, **extra;
};

struct standin_hooks {
    void (*launch)(const struct standin_launch *launch, const char *name,
                   double microseconds);                                   /* no time before it */
    void (*call)(const char *function, const void *arguments, int status); /* after it */
    void (*before)(const char *function, void *arguments);                 /* which it may change */
    void (*module)(const void *cubin, size_t size);
};
extern const struct standin_hooks *standin_hooks;

#endif
