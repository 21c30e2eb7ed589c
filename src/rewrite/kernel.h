/* One kernel, cut out of its module with all that it uses, and what it does that limits the rewrites. */
#ifndef REWRITE_KERNEL_H
#define REWRITE_KERNEL_H

#include "rewrite/module.h"

/* Each covers the functions that the kernel calls too. */
struct traits {
    /* How its threads could tell that they are grouped into other blocks, as in "uses shared memory"; or
     * null. */
    const char *block_use;
    bool uses_warp;
    bool orders_memory;    /* so it may read what another kernel, or the host, writes while it runs */
    bool may_wait;         /* for another block */
    bool has_hidden_store; /* in a function, or in an instruction that is not known */
};

struct ptx_kernel {
    struct ptx_module module;
    struct item *entry;
    struct traits traits;
};

/* Fails, with the reason, for a kernel that must be left alone. */
bool ptx_kernel_read(const char *ptx, const char *symbol, struct arena *arena, struct ptx_kernel *kernel,
                     struct error *err);
bool traits_find(const struct ptx_module *module, struct arena *arena, struct traits *traits,
                 struct error *err);

#endif
