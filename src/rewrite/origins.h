/* Traces each address in a kernel back to the pointers among its arguments. */
#ifndef REWRITE_ORIGINS_H
#define REWRITE_ORIGINS_H

#include "rewrite/rewriter.h"

/* As an origin: local or shared memory. */
#define ORIGIN_ON_CHIP (UINT64_C(1) << TRACED_POINTER_LIMIT)

struct origins {
    struct argument_load pointers[TRACED_POINTER_LIMIT];
    size_t pointer_count;

    const struct rewriter *rewriter;
    struct registers registers;
    struct origin *items; /* by register */
};

void origins_find(struct origins *origins, const struct rewriter *rewriter);
void origins_free(struct origins *origins);
/* A bit for each of the pointers from which the statement's address may come. Zero if it may come from
 * elsewhere. */
uint64_t origins_of_access(const struct origins *origins, const struct statement *statement);

#endif
