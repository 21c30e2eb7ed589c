/* Whether a file's GPU code runs natively, needs the driver's compiler, or cannot run. */
#ifndef JIT_COMPATIBILITY_H
#define JIT_COMPATIBILITY_H

#include "base/key.h"
#include "jit/fatbin.h"

/* The GPUs and the driver that a file is checked against. */
struct audience {
    const int32_t *archs;
    size_t count;
    int64_t cuda_version;      /* the driver's, as in 12040; zero if it is not known */
    const struct map *kernels; /* the linked names of those that a run has launched; may be null */
};

/* The PTX that the driver would compile for this GPU, or null. */
const struct code *container_ptx_for(const struct container *container, int32_t arch);

bool binary_judge(struct mapping file, struct audience audience, struct arena *arena,
                  struct binary_report *report, struct error *err);
bool binary_judge_path(const char *path, struct audience audience, struct arena *arena,
                       struct binary_report *report, struct error *err);

#endif
