/* The rewrites that one variant makes to a kernel's PTX, and the launch that they may assume. */
#ifndef CORE_REWRITING_H
#define CORE_REWRITING_H

#include "base/wire.h"

enum { REWRITE_LIMIT = 16 };
/* Raise it when a rewrite gives other code or other conditions than before. Code that is stored for `run` is
 * then unused. */
enum { REWRITING_METHOD = 2 };

struct known_pointer {
    uint32_t offset, alignment;
    uint64_t allocation; /* equal for pointers into the same one */
    uint64_t into;       /* bytes from its start */
};

struct known_argument {
    const char *bytes;
    const char *is_fixed; /* for each byte: whether it may be made a constant */
    size_t size;
    struct known_pointer *pointers;
    size_t pointer_count;
};

/* Where a rewritten kernel finds the __device__ and __constant__ variables that it uses. */
enum variable_access {
    VARIABLES_OWN,        /* in its own module, as usual */
    VARIABLES_FORBIDDEN,  /* nowhere, as other steps would have other copies */
    VARIABLES_BY_ADDRESS, /* through a table, which leads to its own module's */
    VARIABLES_ELSEWHERE,  /* through the same table, which whoever loads the code fills in */
};

struct rewriting {
    int32_t choices[REWRITE_LIMIT]; /* by row of the table of rewrites; zero is off */
    int64_t block[3], grid[3], shared_bytes;
    bool is_coupled; /* the launch is cooperative, or has clusters */
    struct known_argument *arguments;
    size_t argument_count;
    enum variable_access variables;
};

/* One without any only has the PTX assembled as that of the others is. It may be null. */
bool rewriting_has_choice(const struct rewriting *rewriting);
/* Null stays null. */
void wire_rewriting(struct wire *wire, const struct rewriting **given);

#endif
