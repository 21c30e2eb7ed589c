/* Memory that several processes map. It goes from one to another as a file descriptor. */
#ifndef BASE_SHARED_MEMORY_H
#define BASE_SHARED_MEMORY_H

#include "base/error.h"

#include <stdint.h>

/* Zero-initialised, there is none. */
struct shared_memory {
    uint64_t bytes;
    uint64_t address; /* in this process; zero until it is mapped */
    int descriptor;
    bool is_on_gpu; /* then cuda/gpu_sharing.h has its functions */
};

/* Makes it in the host's memory, and leaves it unmapped. */
bool shared_memory_create(struct shared_memory *memory, uint64_t bytes, struct error *err);
bool shared_memory_map(struct shared_memory *memory, bool is_writable, struct error *err);
void shared_memory_close(struct shared_memory *memory);

#endif
