/* NVRTC and nvJitLink, the two compilers that are libraries. */
#ifndef CUDA_NVRTC_H
#define CUDA_NVRTC_H

#include "base/text.h"

#include <nvrtc.h>

#define NVRTC_FUNCTIONS(X)                                                                                   \
    X(nvrtcVersion)                                                                                          \
    X(nvrtcGetErrorString)                                                                                   \
    X(nvrtcGetNumSupportedArchs)                                                                             \
    X(nvrtcGetSupportedArchs)                                                                                \
    X(nvrtcCreateProgram)                                                                                    \
    X(nvrtcDestroyProgram)                                                                                   \
    X(nvrtcAddNameExpression)                                                                                \
    X(nvrtcCompileProgram)                                                                                   \
    X(nvrtcGetLoweredName)                                                                                   \
    X(nvrtcGetProgramLogSize)                                                                                \
    X(nvrtcGetProgramLog)                                                                                    \
    X(nvrtcGetPTXSize)                                                                                       \
    X(nvrtcGetPTX)                                                                                           \
    X(nvrtcGetCUBINSize)                                                                                     \
    X(nvrtcGetCUBIN)

struct nvrtc {
    void *handle;
    const char *path; /* the real one */
    int major, minor;
#define NVRTC_FIELD(name) __typeof__(name) *(name);
    NVRTC_FUNCTIONS(NVRTC_FIELD)
#undef NVRTC_FIELD
};

bool nvrtc_open(struct nvrtc *nvrtc, const char *path, struct arena *arena, struct error *err);
/* NVRTC opens this by bare name at its first compilation, and may then miss it or take another version's. */
bool nvrtc_open_builtins(const struct nvrtc *nvrtc, struct error *err);
void nvrtc_close(struct nvrtc *nvrtc);

/* The header is not included: not every installation of NVRTC has it. */
struct jit_link {
    int (*create)(void **link, uint32_t option_count, const char **options);
    int (*destroy)(void **link);
    int (*add_data)(void *link, int kind, const void *data, size_t size, const char *name);
    int (*complete)(void *link);
    int (*cubin_size)(void *link, size_t *size);
    int (*cubin)(void *link, void *cubin);
    int (*error_log_size)(void *link, size_t *size);
    int (*error_log)(void *link, char *log);
    int (*info_log_size)(void *link, size_t *size);
    int (*info_log)(void *link, char *log);
};
enum { JIT_LINK_INPUT_CUBIN = 1, JIT_LINK_INPUT_PTX = 2, JIT_LINK_INPUT_LIBRARY = 6 };

/* Opens the one that came with this NVRTC. */
bool jit_link_open(struct jit_link *link, const char *nvrtc_path, int major, struct error *err);

#endif
