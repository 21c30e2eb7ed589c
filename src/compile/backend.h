/* The three ways from a unit to an image. They run in a compiler process. */
#ifndef COMPILE_BACKEND_H
#define COMPILE_BACKEND_H

#include "compile/toolchain.h"

struct compilation {
    const struct toolchain *toolchain;
    const struct unit *unit;
    const char *folder; /* private to this process, for files that a compiler needs; may be null for NVRTC */
    struct arena *arena;
    /* A backend sets built, log, ptx and code, and in `symbols` each kernel's linked name. */
    struct image *image;
    struct texts symbols;
};

/* False only if the machine is at fault. A unit that does not compile leaves the image unbuilt. */
bool compile_with_nvrtc(struct compilation *compilation, struct error *err);
bool compile_with_nvcc(struct compilation *compilation, struct error *err);
bool compile_ptx(struct compilation *compilation, struct error *err);

/* As in "-arch=sm_90a", or "-arch=compute_90" with `virtual`. */
const char *compilation_arch_option(const struct compilation *compilation, bool virtual) NEVER_NULL;
void compilation_add_user_folders(const struct compilation *compilation, struct texts *options);
bool kernel_name_is_mangled(const char *name);

#endif
