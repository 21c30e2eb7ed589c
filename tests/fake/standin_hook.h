/* How the stand-in driver tells the stand-in CUPTI of a launch: before it with no time, and after it. */
#ifndef STANDIN_HOOK_H
#define STANDIN_HOOK_H

struct standin_launch {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
    void *stream, **parameters, **extra;
};

typedef void standin_hook(const struct standin_launch *launch, const char *name, double microseconds);
extern standin_hook *standin_launch_hook;

#endif
