/* The ways from a unit to an image. They run in a compiler process. */
#ifndef COMPILE_BACKEND_H
#define COMPILE_BACKEND_H

#include "compile/toolchain.h"

/* One unit on its way through a backend. */
struct compiling {
    const struct toolchain *toolchain;
    const struct unit *unit;
    const char *folder; /* private to this process, for files that a compiler needs; may be null for NVRTC */
    const struct image *shared_ptx; /* that another compiler has made for it; may be null */
    struct arena *arena;
    /* A backend sets built, log, ptx and code, and in `symbols` each kernel's linked name. */
    struct image *image;
    struct texts symbols;
};

/* False only if the machine is at fault. A unit that does not compile leaves the image unbuilt. */
bool compile_with_nvrtc(struct compiling *compiling, struct error *err);
bool compile_with_nvcc(struct compiling *compiling, struct error *err);
bool compile_ptx(struct compiling *compiling, struct error *err);
typedef bool backend(struct compiling *compiling, struct error *err);
/* Takes the PTX from one of those backends, and makes any rewrites before it is assembled. */
bool compile_through_ptx(struct compiling *compiling, backend *to_ptx, struct error *err);
/* Makes the code from the image's PTX. */
bool assemble_with_nvcc(struct compiling *compiling, struct error *err);
/* Compiles it with its loops left rolled, which is far quicker. If even that has too much static shared
 * memory, it leaves the image failed, and clears `fits`. */
bool screen_for_fit(struct compiling *compiling, backend *own, bool *fits, struct error *err);
/* This one compiles nothing. */
bool compile_cubin(struct compiling *compiling, struct error *err);
/* Links the image's relocatable cubin, with the device runtime if it launches kernels. */
bool link_relocatable(struct compiling *compiling, struct error *err);

/* As in "-arch=sm_90a", or "-arch=compute_90" with `virtual`. */
const char *compiling_arch_option(const struct compiling *compiling, bool virtual) NEVER_NULL;
/* The one of these linked names that a space file's symbol means, or null. */
const char *find_linked_variable(const struct texts *linked, const char *name, struct arena *arena);
/* Fails the image, as its source is at fault. */
void compiling_lacks_kernel(struct compiling *compiling, const char *name, struct texts known);
bool kernel_name_is_mangled(const char *name);

#endif
