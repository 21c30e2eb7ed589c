#include "fuzz.h"
#include "space/npy.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct npy npy;
    struct error err;
    if (npy_parse(data, size, &npy, &err) &&
        npy.data_offset + npy.scalar_count * scalar_bytes(npy.scalar) > size)
        abort();
    return 0;
}
