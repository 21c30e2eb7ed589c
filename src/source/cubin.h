/* The kernels and variables of a cubin. The format is undocumented; docs/capture.md lists what is relied on.
 */
#ifndef SOURCE_CUBIN_H
#define SOURCE_CUBIN_H

#include "core/arch.h"
#include "core/unit.h"
#include "source/elf.h"

enum { MACHINE_CUDA = 190 }; /* in a cubin's ELF header */

struct cubin_variable {
    const char *symbol;
    bool is_constant;
    struct mapping initial; /* empty if it starts as zeros */
};

/* It borrows from the file. */
struct cubin {
    struct elf elf;
    struct texts kernels;
    /* Without those of the compiler, and those that start with an address, which only the driver knows. */
    struct cubin_variable *variables;
    size_t variable_count;
};

struct arch cubin_arch(const struct elf *elf);
bool cubin_open(struct cubin *cubin, struct mapping file, struct arena *arena, struct error *err);
/* False if it has no such kernel. Every parameter is opaque, as a cubin gives only sizes. */
bool cubin_read_kernel(const struct cubin *cubin, const char *symbol, struct arena *arena,
                       struct kernel *kernel);
/* A kernel's instructions; empty if it has no such kernel. */
struct mapping cubin_kernel_code(const struct cubin *cubin, const char *symbol);

#endif
