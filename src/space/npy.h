/* The header of a NumPy .npy file. */
#ifndef SPACE_NPY_H
#define SPACE_NPY_H

#include "core/type.h"

struct npy {
    enum scalar scalar; /* a complex number counts as two scalars */
    uint64_t scalar_count, data_offset;
};

/* Takes the whole file, and checks that it holds all the data that its header promises. */
bool npy_parse(const unsigned char *bytes, size_t size, struct npy *npy, struct error *err);

/* The type itself; or, for one that NumPy lacks, the unsigned integer that holds its bits. */
enum scalar npy_stored_as(enum scalar scalar);

/* A header of `size` bytes, at least 128, for a flat array. */
void npy_write_header(enum scalar scalar, uint64_t count, size_t size, struct buf *out);

#endif
