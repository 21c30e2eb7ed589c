/* The compilers chosen for one GPU. */
#ifndef COMPILE_TOOLCHAIN_H
#define COMPILE_TOOLCHAIN_H

#include "base/context.h"
#include "core/target.h"
#include "core/unit.h"

struct toolchain {
    const char *nvrtc; /* its path */
    int32_t major, minor;
    struct texts header_folders;
    const char *nvcc; /* null unless asked for */
    /* For a GPU newer than NVRTC: the architecture of the PTX that the driver is left to compile. Else zero.
     */
    int32_t fallback_arch;
    bool takes_shortcuts; /* precompiled headers and --minimal, which leave the code as it is */

    /* These stay in the process that chose it. */
    struct key nvrtc_key; /* which is all that gputune's own kernels depend on */
    struct key key;       /* that, and all else outside the user's sources that can change their code */
    struct texts outside_headers; /* fingerprints of those in the key that are the user's own */
    struct key environment_key;   /* of the rest of the key that is the user's own; zero if none is */
    bool may_miss_changes;        /* what the compiler reads cannot be known for certain */
    const char *description;      /* as in "NVRTC 13.0" */
    const char *warning;          /* may be null */
    int *archs;                   /* that NVRTC writes, oldest first */
    size_t arch_count;
};

/* Prefers an NVRTC that knows the GPU and that the driver can run. */
bool toolchain_choose(const struct context *context, struct toolchain *toolchain, const struct target *target,
                      struct arena *arena, struct error *err);
/* Says what the driver cannot load of this NVRTC's, with both versions. Null if it can load all. */
const char *toolchain_driver_mismatch(const struct toolchain *toolchain, const struct target *target,
                                      struct arena *arena);
void wire_toolchain(struct wire *wire, struct toolchain *toolchain);

/* The path of a CUPTI that loads, of the driver's major version if there is one. Null on failure. */
const char *toolchain_find_cupti(const struct context *context, int64_t cuda_version, struct arena *arena,
                                 struct error *err);

#endif
