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
/* Whether `part` is somewhere in the name. Spaces do not count, and "..." stands for any text. */
bool signature_contains(const char *demangled, const char *part);
/* The names in "A,B". A comma inside <> or () separates nothing. */
struct texts signature_split(const char *names, struct arena *arena);
/* The name for a table: a long one loses its namespaces, and then its innermost template arguments. */
const char *signature_shorten(const char *demangled, struct arena *arena) NEVER_NULL;
/* A variable's demangled name, without the namespaces that the source cannot spell. */
const char *signature_variable(const char *demangled, struct arena *arena) NEVER_NULL;

#endif
