/* A texture or a surface object over one of a workload's buffers. */
#ifndef CORE_TEXTURE_H
#define CORE_TEXTURE_H

#include <stdbool.h>
#include <stdint.h>

/* What a coordinate outside the texture reads. The driver's numbers are the same. */
enum addressing { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER, ADDRESSING_COUNT };

/* Keys hold its bytes, so it has no padding. The flags are 0 or 1. */
struct texture {
    uint64_t
        size[3];    /* in elements; zeros for the dimensions that it lacks, and all zero over plain memory */
    uint64_t pitch; /* the bytes from row to row in plain memory; zero for a CUDA array */
    uint32_t buffer;
    uint32_t addressing[3];
    uint32_t is_surface, is_layered, interpolates;
    uint32_t has_unit_coordinates; /* they run from 0 to 1 */
    uint32_t reads_fractions;      /* integers are read as floats from 0 to 1 */
    uint32_t unused;
};

static inline const char *addressing_name(enum addressing addressing)
{
    static const char *const names[] = {"wrap", "clamp", "mirror", "border"};
    return names[addressing % ADDRESSING_COUNT];
}

/* Whether the buffer's data is copied into a CUDA array for it. */
static inline bool texture_has_array(const struct texture *texture)
{
    return texture->size[0] && !texture->pitch;
}

#endif
