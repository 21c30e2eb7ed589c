/* The device memory that a launch can reach, and its copies on disk. A failure's message is for the user. */
#ifndef INJECT_LIBRARY_REGIONS_H
#define INJECT_LIBRARY_REGIONS_H

#include "base/memory.h"
#include "cuda/inspector.h"
#include "inject/protocol.h"

/* A whole allocation, or a variable. */
struct region {
    CUdeviceptr base;
    size_t bytes;
};

struct regions {
    const struct inspector *driver;
    CUstream stream;
    const char *folder;
    struct region items[REGION_LIMIT];
    size_t count;
};

/* Adds what a kernel's parameter points to. */
bool regions_add_parameter(struct regions *regions, size_t index, const void *bytes, size_t size,
                           struct error *err);
bool regions_add_variable(struct regions *regions, const char *name, struct region region, struct error *err);
/* Adds what the regions themselves point to. */
bool regions_follow(struct regions *regions, struct error *err);

/* Writes nothing if they hold more than `limit` bytes. */
bool regions_save_before(const struct regions *regions, uint64_t limit, struct error *err);
bool regions_save_after(const struct regions *regions, struct error *err);

#endif
