/* The caller's CUDA context, and what gputune keeps for each of its GPUs. */
#ifndef API_CURRENT_H
#define API_CURRENT_H

#include "base/error.h"
#include "core/target.h"

struct current {
    unsigned long long context_id; /* never given to another context */
    int device;
    bool is_pushed;
};

/* Loads the driver if need be. If `device` is not NONE and the thread's context is not on it, that GPU's
 * primary context is made current until current_leave. */
bool current_enter(struct current *current, int device, struct error *err);
void current_leave(const struct current *current);

/* The GPU that an address is on. */
bool current_find_device(uint64_t address, int *device, struct error *err);
/* Waits for the stream's work, unless it is recording a graph. */
bool current_wait_for(int device, void *stream, struct error *err);

/* These need a current context. What they give lasts as long as the process. */
bool current_is_recording(void *stream);
const struct target *current_target(const struct current *current, struct error *err);
/* A CUmemoryPool for scratch. It keeps its memory, so that the next launch finds it there. */
void *current_pool(const struct current *current, struct error *err);

#endif
