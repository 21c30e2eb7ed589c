/* Reads signatures and variables from PTX, and resources from ptxas's report. */
#ifndef SOURCE_PTX_H
#define SOURCE_PTX_H

#include "core/unit.h"

struct ptx_head {
    int32_t version; /* 90 for ISA 9.0 */
    int32_t arch;
    char suffix;
    bool debug;
};

/* False unless the text starts, after comments, with .version and .target. */
bool ptx_read_head(const char *ptx, struct ptx_head *head);

/* Fills all but the resources. False if the PTX defines no such entry. */
bool ptx_read_kernel(struct arena *arena, const char *ptx, const char *symbol, struct kernel *kernel);
struct texts ptx_kernel_symbols(struct arena *arena, const char *ptx);
/* The linked name of a __constant__ or __device__ variable, by its name in source; null if it is absent. */
const char *ptx_find_variable(struct arena *arena, const char *ptx, const char *name);
/* The linked names of all its __constant__ and __device__ variables. */
struct texts ptx_variable_symbols(struct arena *arena, const char *ptx);
/* As a child launch does. */
bool ptx_calls_device_runtime(const char *ptx);
/* The linked names of the __constant__ variables that have no initializer. */
struct texts ptx_blank_constants(struct arena *arena, const char *ptx);
/* Such as a string or a table of the math library, which no program can name. */
bool ptx_is_compilers_variable(const char *name);
/* The linked names of the __device__ variables that the code refers to, less the compiler's own. */
struct texts ptx_device_variables(struct arena *arena, const char *ptx);
/* The most alignment, in bytes, that any one of its accesses to global memory needs. */
uint32_t ptx_widest_access(const char *ptx);
/* The name in `variable = name;`, or null. */
const char *ptx_initializer(struct arena *arena, const char *ptx, const char *variable);

void ptxas_read_resources(const char *log, struct kernel *kernel);

#endif
