/* Asks the compiler what a source's text cannot say for certain. */
#ifndef COMPILE_INQUIRY_H
#define COMPILE_INQUIRY_H

#include "compile/toolchain.h"

struct inquiry {
    const struct context *context;
    const struct toolchain *toolchain;
    int32_t arch;
    struct arena *arena;
};

/* Whether each macro is defined at the end of the source. Only its directives are compiled, so its code and
 * its outside headers need not work. Null if even that fails. */
const bool *inquire_defined(const struct inquiry *inquiry, const struct source *source,
                            const struct texts *macros);
/* Each type with its typedefs resolved, as in "float const*". None if the source does not compile. */
struct texts inquire_types(const struct inquiry *inquiry, const struct unit *unit, const struct texts *types);

#endif
