/* Element types. */
#ifndef CORE_TYPE_H
#define CORE_TYPE_H

#include "core/scalars.h"
#include "core/value.h"

struct type {
    enum scalar scalar;
    uint32_t lanes; /* 4 for float4 */
};

struct scalar_row {
    const char *name, *c_name;
    const char *npy_code; /* null where NumPy has none */
    double rtol;          /* the default */
    double spread;        /* the default atol of an array, as a share of its typical magnitude */
};
const struct scalar_row *scalar_row(enum scalar scalar) NEVER_NULL;

/* Takes our names, C's and CUDA's, in any letter case. */
bool type_parse(const char *name, struct type *type, struct error *err);
uint32_t type_bytes(struct type type);
uint32_t type_alignment(struct type type);

/* Fails if the value is no number, or does not fit the type. */
bool scalar_encode(enum scalar scalar, struct value value, uint64_t *bits, struct error *err);
struct short_text scalar_format(enum scalar scalar, uint64_t bits);

struct tolerance {
    double rtol, atol;
};

#endif
