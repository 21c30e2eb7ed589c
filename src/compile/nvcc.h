/* Runs nvcc. It passes paths through a shell and writes them into the code, so it gets only fixed ones. */
#ifndef COMPILE_NVCC_H
#define COMPILE_NVCC_H

#include "compile/toolchain.h"

/* Sets the toolchain's nvcc, and adds its version and the environment that it reads to the keys. */
bool toolchain_add_nvcc(struct toolchain *toolchain, struct arena *arena, struct error *err);
/* Null if it is neither in CUDA_HOME nor on PATH. */
const char *nvcc_find(struct arena *arena);

/* The unit's architecture, folders and options. */
struct texts nvcc_options(const struct unit *unit, struct arena *arena);
/* `words` has more arguments, with spaces between. Appends all that nvcc prints to `log`. */
bool nvcc_run(const struct toolchain *toolchain, const char *folder, const char *words, struct texts options,
              struct buf *log, bool *succeeded, struct error *err);

struct nvcc_inputs {
    struct texts folders; /* that it searches; none if it failed to say */
    struct texts files;   /* that it reads for this unit, less the unit itself */
};
bool nvcc_list_inputs(const struct toolchain *toolchain, const struct unit *unit, struct arena *arena,
                      struct nvcc_inputs *inputs, struct error *err);

#endif
