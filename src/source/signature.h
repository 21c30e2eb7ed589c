/* A kernel's demangled name, taken apart. */
#ifndef SOURCE_SIGNATURE_H
#define SOURCE_SIGNATURE_H

#include "base/text.h"

/* From `void ns::blur<float, 4>(float const*, int)`. An extern "C" kernel has only names. */
struct signature {
    const char *name;  /* ns::blur<float, 4> */
    const char *plain; /* ns::blur */
    const char *bare;  /* blur */
    struct texts template_arguments, parameters;
};

struct signature signature_read(const char *demangled, struct arena *arena);
/* `wanted` may leave out the parameters, the template arguments and the namespaces. Spaces do not count. */
bool signature_matches(const char *demangled, const char *wanted);

#endif
