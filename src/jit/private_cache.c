#include "jit/private_cache.h"

struct texts private_cache_environment(const char *folder, struct arena *arena)
{
    struct texts environment = {0};
    texts_add(&environment, arena, arena_printf(arena, "CUDA_CACHE_PATH=%s", folder));
    texts_add(&environment, arena, "CUDA_CACHE_DISABLE=0");
    texts_add(&environment, arena, "CUDA_CACHE_MAXSIZE=1073741824");
    texts_add(&environment, arena, "CUDA_DISABLE_PTX_JIT=0");
    return environment;
}
