/* Gives the worker a copy of the caller's data, and gives the caller's reference function the worker's. */
#ifndef API_SHARING_H
#define API_SHARING_H

#include "api/kernel.h"

/* Set the first members, and zero the rest. If the data is on a GPU, its context must be current throughout.
 */
struct sharing {
    const struct interface *interface;
    const struct call *call;
    int device;
    gputune_reference_function *reference; /* may be null */
    void *user;

    struct caller caller;
    void **arguments; /* for the reference */
    struct arena arena;
};

/* Fills in `caller`, for the session. The sharing must then stay where it is. */
bool sharing_open(struct sharing *sharing, const struct workload *workload, struct error *err);
void sharing_close(struct sharing *sharing);

/* Unless `is_on_host`, either address may be on the GPU, and it waits for the context's work before and
 * after. */
bool sharing_copy(uint64_t to, uint64_t from, uint64_t bytes, bool is_on_host, struct error *err);

#endif
