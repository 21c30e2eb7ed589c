#include "source/library_headers.h"

#include "base/text.h"

#include <string.h>

bool header_is_toolkits(const char *name)
{
    static const char *const prefixes[] = {"cuda",
                                           "cub/",
                                           "cublas",
                                           "cuComplex",
                                           "cufft",
                                           "curand",
                                           "cusolver",
                                           "cusparse",
                                           "cudnn",
                                           "cccl/",
                                           "thrust/",
                                           "crt/",
                                           "nv",
                                           "mma.h",
                                           "device_",
                                           "driver_",
                                           "sm_",
                                           "vector_",
                                           "host_",
                                           "surface_",
                                           "texture_",
                                           "builtin_types.h",
                                           "channel_descriptor.h",
                                           "common_functions.h",
                                           "cooperative_groups",
                                           "library_types.h",
                                           "math_constants.h",
                                           "math_functions.h"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(name, prefixes[i]))
            return true;
    return false;
}

bool header_is_nvidias(struct mapping file)
{
    enum { NOTICE_BYTES = 1024 };
    static const char owner[] = "NVIDIA";
    return file.size && memmem(file.bytes, MIN(file.size, NOTICE_BYTES), owner, strlen(owner));
}

bool header_is_cutlass(const char *name)
{
    return text_starts(name, "cutlass/") || text_starts(name, "cute/");
}
