#include "jit/private_cache.h"

struct worker *worker_with_cache(const char *folder, int device, uint64_t timeout_ns, struct target *target,
                                 struct arena *arena, struct error *err)
{
    struct texts environment = {0};
    texts_add(&environment, arena, arena_printf(arena, "CUDA_CACHE_PATH=%s", folder));
    texts_add(&environment, arena, "CUDA_CACHE_DISABLE=0");
    texts_add(&environment, arena, "CUDA_CACHE_MAXSIZE=1073741824");
    texts_add(&environment, arena, "CUDA_DISABLE_PTX_JIT=0");
    struct worker *worker = worker_new(device, timeout_ns, (struct ticker){0});
    worker_set_environment(worker, environment);
    if (worker_open(worker, target, err))
        return worker;
    worker_free(worker);
    return NULL;
}
