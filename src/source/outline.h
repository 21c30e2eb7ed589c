/* What can be read off a CUDA source without compiling it: enough to draft a space file from. */
#ifndef SOURCE_OUTLINE_H
#define SOURCE_OUTLINE_H

#include "core/workload.h"

struct declaration {
    const char *name;
    const char *type;    /* without qualifiers, and with plain typedefs followed */
    const char *written; /* the same, with no typedef or macro followed */
    const char *length;  /* of an array, or null */
    unsigned pointers;
    bool is_const;
    bool is_confirmed; /* the compiler gave its type, and not the text */
    enum role role;    /* of a kernel's pointer, from how the body uses it */
    bool accumulates;  /* it is the target of atomicAdd */
};

struct declarations {
    struct declaration *items;
    size_t count;
};

struct kernel_outline {
    const char *name; /* with its namespaces */
    struct declarations template_parameters, parameters;
    struct texts indexing_names; /* those in a statement with threadIdx or blockIdx */
    const char *instance_type;   /* the first template argument where the source instantiates it, or null */
    bool uses_y, strides_over_grid;
};

struct outline {
    struct kernel_outline *kernels;
    size_t kernel_count;
    struct macro *defaults; /* #ifndef NAME, #define NAME text */
    size_t default_count;
    struct macro *macros; /* every plain #define and typedef */
    size_t macro_count;
    struct declarations constants; /* in __constant__ memory */
    struct struct_outline {
        const char *name;
        struct declarations fields;
    } * structs;
    size_t struct_count;
    bool has_dynamic_shared;
    bool needs_nvcc; /* it has host code that NVRTC would see */
};

struct outline outline_read(const char *text, struct arena *arena);

/* Takes the type from the compiler's spelling of it, as in "float const*" or "std::array<int, 4ul>". */
void declaration_confirm(struct declaration *declared, const char *demangled, struct arena *arena);

/* Null unless the source defines a struct of this name. Namespaces are ignored. */
const struct declarations *outline_fields(const struct outline *outline, const char *type);

#endif
